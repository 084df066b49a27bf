package command_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

func readObject(g Gomega, path string) *unstructured.Unstructured {
	text, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	object := &unstructured.Unstructured{}
	g.Expect(yaml.Unmarshal(text, object)).To(Succeed())
	return object
}

func upstreamSamples(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(testenv.UpstreamFile(t, "numaresources"), "*.yaml"))
	files = slices.DeleteFunc(files, func(file string) bool { return strings.HasPrefix(filepath.Base(file), numav1.GroupVersion.Group) })
	NewWithT(t).Expect(files, err).NotTo(BeEmpty())
	return files
}

func TestUpstreamSamplesAreKeptWholeAndServed(t *testing.T) {
	samples := upstreamSamples(t)
	f := newFixture(t)
	f.openShift("4.20.0", "worker")
	for i := range 3 {
		f.create(mco.NewNode(fmt.Sprint("control-", i), "control-plane"))
	}
	f.start("EXPORTER_IMAGE_RESTRICTION=false")
	for _, file := range samples {
		sample := readObject(f, file)
		f.must(cluster.Client.Create(f.ctx, sample.DeepCopy(), client.FieldValidation(metav1.FieldValidationStrict)))
		stored := sample.DeepCopy()
		stored.SetAPIVersion(numav1.GroupVersion.String())
		f.must(cluster.Client.Get(f.ctx, client.ObjectKeyFromObject(stored), stored))
		want := map[string]any{"logLevel": "Normal"}
		maps.Copy(want, sample.Object["spec"].(map[string]any))
		f.Expect(stored.Object["spec"]).To(Equal(want), file)

		image, _ := want["imageSpec"].(string)
		runsImage := HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", cmp.Or(image, ownImage))))
		ownedBySample := HaveField("OwnerReferences", ConsistOf(HaveField("UID", stored.GetUID())))
		if sample.GetKind() == "NUMAResourcesOperator" {
			await(f, f.daemonSet("worker"), ownedBySample, runsImage)
			f.rollOut("worker")
			await(f, &numav1.NUMAResourcesOperator{ObjectMeta: named("", sample.GetName())}, available())
		} else {
			await(f, f.deployment(), ownedBySample, runsImage)
			f.rollOutScheduler()
			await(f, &numav1.NUMAResourcesScheduler{ObjectMeta: named("", sample.GetName())}, available())
		}
		f.delete(stored)
	}
}

// shape drops from a CRD what does not bear on which objects it takes.
func shape(node any) any {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range []string{"description", "additionalPrinterColumns", "deprecationWarning", "x-kubernetes-validations"} {
			delete(node, key)
		}
		if reflect.DeepEqual(node["required"], []any{"imageSpec"}) { // The one difference.
			delete(node, "required")
		}
		for _, child := range node {
			shape(child)
		}
	case []any:
		if _, isText := node[0].(string); isText {
			slices.SortFunc(node, func(a, b any) int { return cmp.Compare(a.(string), b.(string)) })
		}
		for _, child := range node {
			shape(child)
		}
	}
	return node
}

func TestSchemasAreUpstreams(t *testing.T) {
	g := NewWithT(t)
	for _, plural := range []string{"numaresourcesoperators", "numaresourcesschedulers"} {
		file := numav1.GroupVersion.Group + "_" + plural + ".yaml"
		theirs := readObject(g, testenv.UpstreamFile(t, "numaresources/"+file))
		ours := readObject(g, testenv.RepoFile("manifests/numaresources/crds/"+file))
		g.Expect(shape(ours.Object["spec"])).To(BeComparableTo(shape(theirs.Object["spec"])))
	}
}

func TestOnlyTheSingletonsAreServed(t *testing.T) {
	f := newFixture(t)
	f.start()
	for kind, typed := range map[string]client.Object{
		"NUMAResourcesOperator":  &numav1.NUMAResourcesOperator{ObjectMeta: named("", "other")},
		"NUMAResourcesScheduler": &numav1.NUMAResourcesScheduler{ObjectMeta: named("", "other")},
	} {
		object := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "nodetopology.openshift.io/v1", "kind": kind, "metadata": map[string]any{"name": "other"},
			"status": map[string]any{"conditions": []any{}},
		}}
		f.Expect(cluster.Client.Create(f.ctx, object)).To(MatchError(ContainSubstring("a cluster has one " + kind)))

		object.SetAPIVersion("nodetopology.openshift.io/v1alpha1")
		f.create(object)
		await(f, typed, degraded("Incorrect"+kind+"ResourceName", `"other"`))
	}
	f.Expect(f.writes()).To(HaveEach(HaveField("Resource", HavePrefix("numaresources"))))
}
