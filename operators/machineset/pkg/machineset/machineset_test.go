package machineset_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{AddToScheme: sim.Kinds}, func(c *testenv.Cluster) error {
		cluster = c
		return sim.InstallCRDs(context.Background(), c, sim.TechPreview)
	})
}

// host is a manager of the library user's own, on one namespace.
type host struct {
	*WithT
	t         *testing.T
	mgr       manager.Manager
	namespace string
}

func newHost(t *testing.T) *host {
	t.Helper()
	h := &host{WithT: NewWithT(t), t: t, namespace: cluster.NewNamespace(t)}
	var err error
	h.mgr, err = manager.New(cluster.Config, manager.Options{
		Scheme:     runtime.NewScheme(),
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{h.namespace: {}}},
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	h.Expect(err).NotTo(HaveOccurred())
	return h
}

func (h *host) start() {
	ended := make(chan error, 1)
	go func() { ended <- h.mgr.Start(h.t.Context()) }()
	h.t.Cleanup(func() { h.Expect(<-ended).To(Succeed()) })
	h.Expect(h.mgr.GetCache().WaitForCacheSync(h.t.Context())).To(BeTrue())
}

func (h *host) addSet(name string, edit func(*machinev1.MachineSet)) *machinev1.MachineSet {
	sample, err := sim.Sample()
	h.Expect(err).NotTo(HaveOccurred())
	set := sim.NewSet(sample, h.namespace, name, 2)
	if edit != nil {
		edit(set)
	}
	h.Expect(cluster.Client.Create(h.t.Context(), set)).To(Succeed())
	return set
}

func (h *host) statusOf(set *machinev1.MachineSet) (machinev1.MachineSetStatus, error) {
	err := cluster.Client.Get(h.t.Context(), client.ObjectKeyFromObject(set), set)
	return set.Status, err
}

func requestFor(set *machinev1.MachineSet) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKeyFromObject(set)}
}

func TestAddRunsTheControllerUnderTheGivenGate(t *testing.T) {
	enabled := featuregate.NewFeatureGate()
	NewWithT(t).Expect(enabled.Add(map[featuregate.Feature]featuregate.FeatureSpec{machineset.MigrationGate: {Default: true}})).To(Succeed())
	for name, test := range map[string]struct {
		gate      featuregate.MutableFeatureGate
		authority machinev1.MachineAuthority
	}{
		"no gate":      {},
		"unknown gate": {gate: featuregate.NewFeatureGate()},
		"gate on":      {enabled, machinev1.MachineAuthorityMachineAPI},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.Expect(machineset.Add(h.mgr, manager.Options{}, test.gate)).To(Succeed())
			h.start()
			h.Eventually(h.statusOf).WithArguments(h.addSet("workers", nil)).Should(
				And(HaveField("Replicas", int32(2)), HaveField("AuthoritativeAPI", test.authority)))
		})
	}
}

func TestReconcileMakesOnePass(t *testing.T) {
	h := newHost(t)
	set := h.addSet("workers", nil)
	reconciler, err := machineset.NewReconciler(t.Context(), h.mgr, nil)
	h.Expect(err).NotTo(HaveOccurred())
	h.start()

	h.Expect(reconciler.Reconcile(t.Context(), requestFor(set))).To(BeZero())
	h.Expect(h.statusOf(set)).To(HaveField("Replicas", int32(2)))
	set.Name = "missing"
	h.Expect(reconciler.Reconcile(t.Context(), requestFor(set))).To(BeZero())
}

func TestMachineToMachineSets(t *testing.T) {
	h := newHost(t)
	workers := h.addSet("workers", nil)
	h.addSet("others", nil)
	h.addSet("empty-selector", func(set *machinev1.MachineSet) { set.Spec.Selector = metav1.LabelSelector{} })
	selectBy := func(operator metav1.LabelSelectorOperator) func(*machinev1.MachineSet) {
		return func(set *machinev1.MachineSet) {
			set.Spec.Selector = metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: sim.SetLabel, Operator: operator}}}
		}
	}
	h.addSet("invalid-selector", selectBy("Sideways"))
	broad := h.addSet("broad", selectBy(metav1.LabelSelectorOpExists))
	orphan, member := sim.NewOrphan(workers, "orphan"), sim.NewMember(workers, "member")
	h.Expect(cluster.Client.Create(t.Context(), orphan)).To(Succeed())
	h.Expect(cluster.Client.Create(t.Context(), member)).To(Succeed())

	reconciler := &machineset.ReconcileMachineSet{Client: cluster.Client}
	h.Expect(reconciler.MachineToMachineSets(t.Context(), orphan)).To(ConsistOf(requestFor(workers), requestFor(broad)))
	h.Expect(reconciler.MachineToMachineSets(t.Context(), member)).To(BeEmpty())
	h.Expect(reconciler.MachineToMachineSets(t.Context(), sim.NewOrphan(workers, "gone"))).To(BeEmpty())
}
