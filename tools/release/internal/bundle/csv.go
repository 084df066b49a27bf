// Package bundle makes OLM's registry+v1 bundles, and the file-based catalog that lists them.
package bundle

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/lib/version"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/tools/release/internal/sources"
)

const channel = "stable"

// Bundle is one version of one operator.
type Bundle struct {
	operator *sources.Operator
	csv      olm.ClusterServiceVersion
	// folded are the objects that the ClusterServiceVersion stands for, as kind/name.
	folded []string
}

// Package returns the operator's name in a catalog.
func (b *Bundle) Package() string { return "nodeworks-" + b.operator.Name }

// New completes the operator's olm.yaml, which has what only a person can write, from its other sources.
func New(operator *sources.Operator, release semver.Version) (*Bundle, error) {
	b := &Bundle{operator: operator}
	path := filepath.Join(operator.Dir, "olm.yaml")
	base, baseErr := os.ReadFile(path)
	icon, iconErr := os.ReadFile(filepath.Join(operator.Dir, "..", "catalog", "icon.svg"))
	if err := errors.Join(baseErr, iconErr, yaml.UnmarshalStrict(base, &b.csv)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	b.csv.TypeMeta = metav1.TypeMeta{APIVersion: olm.ClusterServiceVersionAPIVersion, Kind: olm.ClusterServiceVersionKind}
	b.csv.Name = fmt.Sprintf("%s.v%s", b.Package(), release)
	b.csv.Labels = map[string]string{
		"operatorframework.io/arch.amd64": "supported", "operatorframework.io/arch.arm64": "supported", "operatorframework.io/os.linux": "supported",
	}
	b.csv.Annotations = labels.Merge(b.csv.Annotations, labels.Set{
		"containerImage": operator.Image.String(),
		"repository":     sources.Repository,
		"capabilities":   "Seamless Upgrades",
		// Every earlier version upgrades straight to this one, so a catalog needs no history.
		olm.SkipRangeAnnotationKey: fmt.Sprintf(">=0.0.0-0 <%s", release),
	})
	spec := &b.csv.Spec
	spec.Version = version.OperatorVersion{Version: release}
	spec.Provider = olm.AppLink{Name: "Nodeworks", URL: sources.Repository}
	spec.Links = []olm.AppLink{{Name: "Manual", URL: fmt.Sprintf("%s/blob/main/docs/%s.md", sources.Repository, operator.Name)}}
	spec.Icon = []olm.Icon{{MediaType: "image/svg+xml", Data: base64.StdEncoding.EncodeToString(icon)}}
	for _, mode := range []olm.InstallModeType{
		olm.InstallModeTypeOwnNamespace, olm.InstallModeTypeSingleNamespace, olm.InstallModeTypeMultiNamespace, olm.InstallModeTypeAllNamespaces,
	} {
		spec.InstallModes = append(spec.InstallModes, olm.InstallMode{Type: mode, Supported: mode == olm.InstallModeTypeAllNamespaces})
	}
	return b, errors.Join(b.suggestNamespace(), b.addDeployments(), b.addPermissions(), b.addAPIs())
}

func (b *Bundle) suggestNamespace() error {
	namespaces, err := sources.OfKind[corev1.Namespace](b.operator, "Namespace")
	if err != nil || len(namespaces) != 1 {
		return errors.Join(err, fmt.Errorf("%s has %d Namespaces, not one", b.operator.Dir, len(namespaces)))
	}
	template, err := json.Marshal(metav1.PartialObjectMetadata{TypeMeta: namespaces[0].TypeMeta, ObjectMeta: namespaces[0].ObjectMeta})
	b.csv.Annotations["operatorframework.io/suggested-namespace"] = namespaces[0].Name
	b.csv.Annotations["operatorframework.io/suggested-namespace-template"] = string(template)
	b.fold("Namespace", namespaces[0].Name)
	return err
}

// addDeployments also tells the operator of the related images that olm.yaml names. All are the operator's own.
func (b *Bundle) addDeployments() error {
	var env []corev1.EnvVar
	related := &b.csv.Spec.RelatedImages
	for _, image := range *related {
		env = append(env, corev1.EnvVar{Name: "RELATED_IMAGE_" + strings.ToUpper(image.Name), Value: b.operator.Image.String()})
	}
	*related = slices.Insert(*related, 0, olm.RelatedImage{Name: "operator"})
	for i := range *related {
		(*related)[i].Image = b.operator.Image.String()
	}

	deployments, err := sources.OfKind[appsv1.Deployment](b.operator, "Deployment")
	strategy := &b.csv.Spec.InstallStrategy
	strategy.StrategyName = olm.InstallStrategyNameDeployment
	for _, deployment := range deployments {
		pod := &deployment.Spec.Template.Spec
		pod.Containers[0].Env = append(pod.Containers[0].Env, env...)
		strategy.StrategySpec.DeploymentSpecs = append(strategy.StrategySpec.DeploymentSpecs,
			olm.StrategyDeploymentSpec{Name: deployment.Name, Label: deployment.Labels, Spec: deployment.Spec})
		b.fold("Deployment", deployment.Name)
		b.fold("ServiceAccount", pod.ServiceAccountName)
	}
	return err
}

func (b *Bundle) fold(kind, name string) { b.folded = append(b.folded, kind+"/"+name) }

func (b *Bundle) isFolded(kind, name string) bool { return slices.Contains(b.folded, kind+"/"+name) }
