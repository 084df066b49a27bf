package rte_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

// readerFunc answers each Get.
type readerFunc func(key client.ObjectKey, into client.Object) error

func (f readerFunc) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	return f(key, into)
}

func (readerFunc) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return errors.ErrUnsupported
}

var emptyCluster = readerFunc(func(key client.ObjectKey, _ client.Object) error {
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
})

func machineConfigPool(name string) *mcfgv1.MachineConfigPool {
	return &mcfgv1.MachineConfigPool{
		Name: name, Labels: map[string]string{"pool": name},
		Spec: mcfgv1.MachineConfigPoolSpec{
			NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{"role/" + name: ""}},
			MachineConfigSelector: &metav1.LabelSelector{},
		},
	}
}

func query(g Gomega, on platform.Platform, pools ...rte.Pool) rte.Query {
	manifests, err := rte.NewManifests(on, "numa")
	g.Expect(err).NotTo(HaveOccurred())
	q := rte.Query{Platform: on, Manifests: manifests, Namespace: "numa", Instance: &numav1.NUMAResourcesOperator{Name: "cr"}}
	for _, pool := range pools {
		q.Trees = append(q.Trees, rte.Tree{NodeGroup: &numav1.NodeGroup{}, Pools: []rte.Pool{pool}})
	}
	return q
}

func daemonSetsOf(states []rte.ObjectState) map[string]*appsv1.DaemonSet {
	daemonSets := map[string]*appsv1.DaemonSet{}
	for _, state := range states {
		if daemonSet, ok := state.Desired.(*appsv1.DaemonSet); ok && state.UpdateError == nil {
			daemonSets[state.Pool] = daemonSet
		}
	}
	return daemonSets
}

func TestStatePairsCopiesWithWhatWasRead(t *testing.T) {
	g := NewWithT(t)
	q := query(g, platform.OpenShift, rte.PoolOf(machineConfigPool("b")), rte.PoolOf(machineConfigPool("a")))
	broken := errors.New("broken")
	existing := rte.FromClient(t.Context(), readerFunc(func(key client.ObjectKey, into client.Object) error {
		switch key.String() {
		case "numa/cr-a":
			into.SetUID("found")
			return nil
		case "numa/cr-b":
			return broken
		}
		return emptyCluster(key, into)
	}), q)

	states := existing.State(q.Manifests, nil)
	var names []string
	for _, state := range states {
		names = append(names, fmt.Sprintf("%T %s", state.Desired, state.Desired.GetName()))
		g.Expect(state.UpdateError).NotTo(HaveOccurred())
		state.Desired.SetLabels(map[string]string{"edited": ""})
	}
	g.Expect(names).To(Equal([]string{
		"*v1.ServiceAccount rte", "*v1.Role rte", "*v1.RoleBinding rte", "*v1.ClusterRole rte", "*v1.ClusterRoleBinding rte",
		"*v1.SecurityContextConstraints resource-topology-exporter-v2", "*v1.SecurityContextConstraints resource-topology-exporter",
		"*v1.DaemonSet cr-b", "*v1.DaemonSet cr-a",
	}))
	g.Expect(states[0].Error).To(MatchError(apierrors.IsNotFound, "NotFound"))
	g.Expect(states[7].Error).To(MatchError(broken))
	g.Expect(states[7].Existing).To(BeNil())
	g.Expect(states[8].Existing.GetUID()).To(BeEquivalentTo("found"))
	g.Expect(daemonSetsOf(states)["a"].Spec.Template.Spec.NodeSelector).To(Equal(map[string]string{"role/a": ""}))
	g.Expect(q.Manifests).To(Equal(query(g, platform.OpenShift).Manifests), "the templates are untouched")
}

func TestUpdaterEditsOnlyTheDaemonSetAndItsErrorWins(t *testing.T) {
	g := NewWithT(t)
	good, bad, failing := machineConfigPool("good"), machineConfigPool("bad"), machineConfigPool("failing")
	bad.Spec.NodeSelector, failing.Spec.NodeSelector = nil, nil
	q := query(g, platform.OpenShift, rte.PoolOf(good), rte.PoolOf(bad), rte.PoolOf(failing))
	refused := errors.New("refused")

	states := rte.FromClient(t.Context(), emptyCluster, q).State(q.Manifests, func(pool string, gdm *rte.GeneratedDesiredManifest) error {
		g.Expect(gdm.ClusterPlatform).To(Equal(platform.OpenShift))
		gdm.MachineConfigPool.Name, gdm.NodeGroup.PoolName, gdm.DaemonSet.Spec.MinReadySeconds = "edited", &pool, 7
		if pool == "failing" {
			return refused
		}
		return rte.SkipManifestUpdate(pool, gdm)
	})
	g.Expect(daemonSetsOf(states)["good"].Spec.MinReadySeconds).To(BeEquivalentTo(7))
	g.Expect(states[8].UpdateError).To(MatchError(ContainSubstring("bad has no spec.nodeSelector")))
	g.Expect(states[9].UpdateError).To(MatchError(refused))
	g.Expect(good.Name).To(Equal("good"))
	g.Expect(q.Trees[0].NodeGroup.PoolName).To(BeNil())
}

func TestMachineConfigsState(t *testing.T) {
	g := NewWithT(t)
	plain, labelled, without := machineConfigPool("plain"), machineConfigPool("labelled"), machineConfigPool("without")
	labelled.Spec.MachineConfigSelector.MatchLabels, without.Spec.MachineConfigSelector = map[string]string{"k": "v"}, nil
	q := query(g, platform.OpenShift, rte.PoolOf(plain), rte.PoolOf(without), rte.PoolOf(labelled))
	existing := rte.FromClient(t.Context(), emptyCluster, q)

	g.Expect(existing.MachineConfigsState(q.Manifests)).To(HaveExactElements(
		HaveField("Desired.ObjectMeta", metav1.ObjectMeta{Name: "51-cr-plain", Labels: map[string]string{mcp.MachineConfigLabelKey: "plain"}}),
		HaveField("Desired.ObjectMeta", metav1.ObjectMeta{Name: "51-cr-labelled", Labels: map[string]string{"k": "v"}}),
	))
	g.Expect(existing.MachineConfigsState(query(g, platform.HyperShift).Manifests)).To(BeEmpty())
	q.Platform = platform.HyperShift
	g.Expect(rte.FromClient(t.Context(), emptyCluster, q).MachineConfigsState(q.Manifests)).To(BeEmpty(), "none was read")
}

func TestDaemonSetNamespacedNameFromObject(t *testing.T) {
	g := NewWithT(t)
	meta := metav1.ObjectMeta{Namespace: "ns", Name: "x"}
	for object, want := range map[client.Object]bool{&appsv1.DaemonSet{ObjectMeta: meta}: true, &corev1.Pod{ObjectMeta: meta}: false} {
		name, isDaemonSet := rte.DaemonSetNamespacedNameFromObject(object)
		g.Expect(name).To(Equal(numav1.NamespacedName{Namespace: "ns", Name: "x"}))
		g.Expect(isDaemonSet).To(Equal(want))
	}
}

func TestComponentNamesAreValidAndDistinct(t *testing.T) {
	g := NewWithT(t)
	var names []string
	for _, pool := range []string{"gpu-large", "GPU_Large", "gpu_large", "gpu..large"} {
		name := rte.ComponentName("cr", pool)
		g.Expect(validation.IsDNS1123Subdomain(name)).To(BeEmpty())
		g.Expect(names).NotTo(ContainElement(name))
		names = append(names, name)
	}
	g.Expect(names[0]).To(Equal("cr-gpu-large"))
}
