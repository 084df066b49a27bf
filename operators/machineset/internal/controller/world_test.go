package controller_test

import (
	"context"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

var (
	creates       = faultproxy.On("create", "machines")
	deletes       = faultproxy.On("delete", "machines")
	adoptions     = faultproxy.On("patch", "machines")
	machineLists  = faultproxy.On("list", "machines")
	setReads      = faultproxy.On("get", "machinesets")
	statusWrites  = faultproxy.On("patch", "machinesets/status")
	machineWrites = faultproxy.WritesTo("machines")
)

// storedCreates matches the creates that made a Machine, whether or not the operator heard of it.
func storedCreates(r faultproxy.Request) bool {
	return creates(r) && r.Code == http.StatusCreated && !r.Query.Has("dryRun")
}

// world is one test's namespace, and the proxy through which the built operator serves it under its shipped RBAC.
type world struct {
	*WithT
	t         *testing.T
	ctx       context.Context
	cluster   *testenv.Cluster
	client    client.Client
	namespace string
	proxy     *faultproxy.Proxy
	nudges    int
}

func newWorld(t *testing.T) *world {
	t.Helper()
	return newWorldOn(t, plainCluster)
}

func newWorldOn(t *testing.T, cluster *testenv.Cluster) *world {
	t.Helper()
	t.Parallel()
	w := &world{WithT: NewWithT(t), t: t, ctx: t.Context(), cluster: cluster, client: cluster.Client, namespace: cluster.NewNamespace(t)}
	w.proxy = w.newProxy()
	return w
}

func (w *world) newProxy() *faultproxy.Proxy {
	config, err := sim.OperatorConfig(w.ctx, w.cluster)
	w.Expect(err).NotTo(HaveOccurred())
	proxy, err := faultproxy.Start(config)
	w.Expect(err).NotTo(HaveOccurred())
	w.t.Cleanup(func() {
		proxy.Close()
		w.Expect(proxy.Requests(faultproxy.Forbidden)).To(BeEmpty(), "the shipped RBAC must cover every request")
	})
	return proxy
}

func (w *world) launch(proxy *faultproxy.Proxy, args ...string) *testenv.Process {
	command, err := sim.Ours(w.cluster, proxy.Config(), append([]string{"--namespace=" + w.namespace}, args...)...)
	w.Expect(err).NotTo(HaveOccurred())
	return w.cluster.StartForTest(w.t, command)
}

// start returns once the operator's caches have synced. It takes no Lease unless args say so.
func (w *world) start(args ...string) *testenv.Process {
	w.t.Helper()
	operator := w.launch(w.proxy, append([]string{"--leader-elect=false"}, args...)...)
	w.Eventually(operator.Log).Should(ContainSubstring(sim.ServingLogLine))
	return operator
}

func (w *world) create(object client.Object) {
	w.t.Helper()
	w.Expect(w.client.Create(w.ctx, object)).To(Succeed())
}

func (w *world) patch(object client.Object, format string, args ...any) {
	w.t.Helper()
	w.Expect(w.client.Patch(w.ctx, object, testenv.MergePatch(format, args...))).To(Succeed())
}

func (w *world) patchStatus(object client.Object, format string, args ...any) {
	w.t.Helper()
	w.Expect(w.client.Status().Patch(w.ctx, object, testenv.MergePatch(format, args...))).To(Succeed())
}

// addSet creates a set like the installer's.
func (w *world) addSet(name string, replicas int32, edits ...func(*machinev1.MachineSet)) *machinev1.MachineSet {
	w.t.Helper()
	sample, err := sim.Sample()
	w.Expect(err).NotTo(HaveOccurred())
	set := sim.NewSet(sample, w.namespace, name, replicas)
	for _, edit := range edits {
		edit(set)
	}
	w.create(set)
	return set
}

func withPolicy(policy machinev1.MachineSetDeletePolicy) func(*machinev1.MachineSet) {
	return func(set *machinev1.MachineSet) { set.Spec.DeletePolicy = string(policy) }
}

// serve starts the operator on a set with Machines of those names, and returns when its cache has them as members.
func (w *world) serve(policy machinev1.MachineSetDeletePolicy, names ...string) *machinev1.MachineSet {
	w.t.Helper()
	set := w.addSet("workers", int32(len(names)), withPolicy(policy))
	for _, name := range names {
		w.create(sim.NewMember(set, name))
	}
	w.start()
	w.awaitReplicas(set, int32(len(names)))
	return set
}

func (w *world) scale(set *machinev1.MachineSet, replicas int32) {
	w.t.Helper()
	w.Expect(sim.Scale(w.ctx, w.client, set, replicas)).To(Succeed())
}

// nudge makes the operator pass over the set once more, and waits until it has.
func (w *world) nudge(set *machinev1.MachineSet) {
	w.t.Helper()
	w.nudges++
	w.patch(set, `{"spec":{"template":{"metadata":{"annotations":{"example.com/nudge":"%d"}}}}}`, w.nudges)
	w.Eventually(w.statusOf(set)).Should(HaveField("ObservedGeneration", set.Generation))
}

func (w *world) machine(name string) *machinev1.Machine {
	machine := &machinev1.Machine{}
	machine.Namespace, machine.Name = w.namespace, name
	return machine
}

func (w *world) mark(name string) {
	w.t.Helper()
	w.Expect(sim.Mark(w.ctx, w.client, w.machine(name))).To(Succeed())
}

func (w *world) fail(name string) {
	w.t.Helper()
	w.patchStatus(w.machine(name), `{"status":{"phase":"Failed","errorReason":"InvalidConfiguration","errorMessage":"no such AMI"}}`)
}

// nodeOf names a Machine's Node. Nodes have no namespace, so the name holds the test's.
func (w *world) nodeOf(machine string) string { return w.namespace + "-" + machine }

func (w *world) provision(names ...string) {
	w.t.Helper()
	for _, name := range names {
		w.Expect(sim.Provision(w.ctx, w.client, w.machine(name), sim.NewNode(w.nodeOf(name)))).To(Succeed())
	}
}
