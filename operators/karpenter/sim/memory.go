package sim

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
)

// ReleaseImage returns the image that a version has in a Catalog.
func ReleaseImage(version string) string { return "mirror.example/ocp/release:" + version }

// Catalog returns simulated releases that are in no registry.
func Catalog(versions ...string) release.Catalog {
	catalog := release.Catalog{}
	for _, version := range versions {
		facts := &release.Facts{Version: version, Components: map[string]string{}, AMIs: map[string]map[string]string{
			Region: {"amd64": AMI(version, "x86_64"), "arm64": AMI(version, "arm64")},
		}}
		for _, component := range []string{release.KarpenterComponent, release.HAProxyComponent, release.HyperShiftComponent} {
			facts.Components[component] = ComponentImage(version, component)
		}
		catalog[ReleaseImage(version)] = facts
	}
	return catalog
}

// NewInputs returns a control plane that is in no cluster, with a merge patch in YAML applied to its HCP.
func NewInputs(patch string) (*hosted.Inputs, error) {
	plane := NewControlPlane("clusters-demo", ReleaseImage(Version))
	inputs := &hosted.Inputs{Secrets: map[string]*corev1.Secret{}, ConfigMaps: map[string]*corev1.ConfigMap{}}
	for _, object := range Surroundings(plane, Files{PullSecret: []byte("{}"), IgnitionAuthority: []byte("authority"), TrustBundle: "bundle"}) {
		switch object := object.(type) {
		case *corev1.Secret:
			inputs.Secrets[object.Name] = object
		case *corev1.ConfigMap:
			inputs.ConfigMaps[object.Name] = object
		}
	}
	text, err := json.Marshal(plane)
	if err != nil {
		return nil, err
	}
	change, err := yaml.YAMLToJSON([]byte("{" + patch + "}"))
	if err != nil {
		return nil, err
	}
	if text, err = jsonpatch.MergePatch(text, change); err != nil {
		return nil, err
	}
	inputs.Plane, err = hosted.DecodePlane(text)
	return inputs, err
}
