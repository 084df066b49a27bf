package bundle

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/tools/release/internal/generated"
)

// Write replaces dir with the bundle and its Containerfile.
func (b *Bundle) Write(dir string) error {
	annotations := map[string]string{
		"operators.operatorframework.io.bundle.mediatype.v1":       "registry+v1",
		"operators.operatorframework.io.bundle.manifests.v1":       "manifests/",
		"operators.operatorframework.io.bundle.metadata.v1":        "metadata/",
		"operators.operatorframework.io.bundle.package.v1":         b.Package(),
		"operators.operatorframework.io.bundle.channels.v1":        channel,
		"operators.operatorframework.io.bundle.channel.default.v1": channel,
	}
	var labels strings.Builder
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		fmt.Fprintf(&labels, "LABEL %s=%s\n", key, annotations[key])
	}
	metadata, metadataErr := yaml.Marshal(map[string]map[string]string{"annotations": annotations})
	// The whole type would also write an empty status.
	csv, csvErr := yaml.Marshal(struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta             `json:"metadata"`
		Spec            olm.ClusterServiceVersionSpec `json:"spec"`
	}{b.csv.TypeMeta, b.csv.ObjectMeta, b.csv.Spec})
	errs := []error{metadataErr, csvErr, os.RemoveAll(dir)}
	errs = append(errs,
		generated.Write(dir, "Containerfile", "FROM scratch\n"+labels.String()+"COPY manifests /manifests/\nCOPY metadata /metadata/\n"),
		generated.Write(dir, "metadata/annotations.yaml", string(metadata)),
		generated.Write(dir, "manifests/"+b.Package()+".clusterserviceversion.yaml", string(csv)),
	)
	for _, resource := range b.operator.Objects.DeepCopy().Resources() {
		if b.isFolded(resource.GetKind(), resource.GetName()) {
			continue
		}
		// OLM puts it in the namespace that the user chooses.
		errs = append(errs, resource.SetNamespace(""))
		errs = append(errs, generated.Write(dir, fmt.Sprintf("manifests/%s.%s.yaml", resource.GetName(), strings.ToLower(resource.GetKind())), resource.MustYaml()))
	}
	return errors.Join(errs...)
}
