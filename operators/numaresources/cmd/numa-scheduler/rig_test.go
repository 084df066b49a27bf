package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerobjects"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

const (
	schedulerNamespace = "scheduler"
	urgent             = "urgent"
	testLabel          = "test"
	topologies         = "noderesourcetopologies"
	// otherServer names the variable that gives the path of another release of kube-apiserver to test against.
	otherServer = "NODEWORKS_TEST_APISERVER"
)

var (
	cluster  *testenv.Cluster
	kubelets *kubelet.Cluster
	// identity is the ServiceAccount that the operator gives the scheduler.
	identity *rest.Config
)

func TestMain(m *testing.M) {
	crd, err := rte.TopologyCRD()
	utilruntime.Must(err)
	options := testenv.Options{
		AddToScheme:   runtime.NewSchemeBuilder(nrtv1alpha2.AddToScheme),
		CRDs:          []*apiextensionsv1.CustomResourceDefinition{crd},
		APIServerPath: os.Getenv(otherServer),
	}
	testenv.Main(m, options, func(started *testenv.Cluster) error {
		ctx := context.Background()
		cluster = started
		objects, err := render(numav1.NUMAResourcesSchedulerSpec{})
		if err != nil {
			return err
		}
		for _, object := range append([]client.Object{
			&corev1.Namespace{Name: schedulerNamespace},
			&schedulingv1.PriorityClass{Name: urgent, Value: 1000},
		}, objects.Supporting...) {
			if err := cluster.Client.Create(ctx, object); err != nil {
				return err
			}
		}
		if identity, err = cluster.ServiceAccountConfig(ctx, schedulerNamespace, schedulerobjects.Name); err != nil {
			return err
		}
		kubelets, err = kubelet.NewCluster(ctx, cluster.Config)
		return err
	})
}

func render(spec numav1.NUMAResourcesSchedulerSpec) (schedulerobjects.Objects, error) {
	return schedulerobjects.Render(schedulerobjects.Input{Cluster: platform.Info{Platform: platform.Kubernetes}, Namespace: schedulerNamespace, Spec: spec})
}

// A rig is one test's part of the cluster: a namespace, nodes that only its pods select, and a scheduler name.
type rig struct {
	*WithT
	t     *testing.T
	name  string
	spec  numav1.NUMAResourcesSchedulerSpec
	proxy *faultproxy.Proxy
	nodes int
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{WithT: NewWithT(t), t: t, name: cluster.NewNamespace(t)}
	r.spec.SchedulerName = r.name
	var err error
	r.proxy, err = faultproxy.Start(identity)
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		r.proxy.Close()
		r.Expect(r.proxy.Requests(faultproxy.Forbidden)).To(BeEmpty())
	})
	return r
}

// configFile writes what the operator would put in the scheduler's ConfigMap.
func (r *rig) configFile() string {
	objects, err := render(r.spec)
	r.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects.Supporting {
		if configMap, ok := object.(*corev1.ConfigMap); ok {
			return r.writeFile(configMap.Data["config.yaml"])
		}
	}
	r.t.Fatal("the operator renders no ConfigMap")
	return ""
}

func (r *rig) writeFile(content string) string {
	path := filepath.Join(r.t.TempDir(), "config.yaml")
	r.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// launch starts the built binary. Later flags override earlier ones.
func (r *rig) launch(args ...string) *testenv.Process {
	kubeconfig, err := cluster.WriteKubeconfig(r.proxy.Config(), "")
	r.Expect(err).NotTo(HaveOccurred())
	return cluster.StartForTest(r.t, testenv.Command{
		Path: testenv.Binary("numa-scheduler"),
		Args: append([]string{"--kubeconfig=" + kubeconfig, "--config=" + r.configFile(), "--secure-port=0", "--leader-elect=false"}, args...),
	})
}

// start returns once the scheduler is at work, and so has seen all nodes that were added before.
func (r *rig) start(args ...string) *testenv.Process {
	process := r.launch(args...)
	r.awaitScheduler()
	return process
}

// awaitScheduler returns once the scheduler has seen every change to pods so far, and has tried the pods that it had queued.
func (r *rig) awaitScheduler() {
	probe := r.newPod("", 1)
	probe.GenerateName, probe.Spec.NodeSelector = "probe-", map[string]string{testLabel: "none"}
	r.rejection(r.create(probe))
	r.Expect(cluster.Client.Delete(r.t.Context(), probe)).To(Succeed())
}

// addNode adds a node with 8 free CPUs in each of two zones.
func (r *rig) addNode(options kubelet.NodeOptions) (*kubelet.Kubelet, *kubelet.Node) {
	k := r.newKubelet()
	return k, r.attach(k, options)
}

func (r *rig) newKubelet() *kubelet.Kubelet {
	r.nodes++
	config := kubelet.TwoZones(fmt.Sprint(r.name, "-", r.nodes))
	config.Machine.Zones[0].Cores, config.Machine.Zones[1].Cores = 5, 5
	config.ReservedCPUs = []int{0, 5, 10, 15}
	k, err := kubelet.New(config)
	r.Expect(err).NotTo(HaveOccurred())
	r.t.Cleanup(k.Close)
	return k
}

func (r *rig) attach(k *kubelet.Kubelet, options kubelet.NodeOptions) *kubelet.Node {
	options.Labels, options.NoHeartbeat = map[string]string{testLabel: r.name}, true
	node, err := kubelets.Add(r.t.Context(), k, options)
	r.Expect(err).NotTo(HaveOccurred())
	r.t.Cleanup(node.Stop)
	return node
}

var publishing = kubelet.NodeOptions{Publish: true}

func (r *rig) newPod(name string, cpus int64) *corev1.Pod {
	pod := kubelet.PinnedPod(name, cpus, kubelet.GiB)
	pod.Namespace, pod.UID = r.name, ""
	pod.Spec.SchedulerName, pod.Spec.NodeSelector = r.spec.SchedulerName, map[string]string{testLabel: r.name}
	return pod
}

func (r *rig) create(pod *corev1.Pod) *corev1.Pod {
	r.Expect(cluster.Client.Create(r.t.Context(), pod)).To(Succeed())
	return pod
}

func (r *rig) pod(name string, cpus int64) *corev1.Pod { return r.create(r.newPod(name, cpus)) }

// foreignPod is bound by someone else.
func (r *rig) foreignPod(name string, cpus int64, k *kubelet.Kubelet) *corev1.Pod {
	pod := r.newPod(name, cpus)
	pod.Spec.SchedulerName, pod.Spec.NodeName = corev1.DefaultSchedulerName, k.Name()
	return r.create(pod)
}

func (r *rig) refresh(pod *corev1.Pod) error {
	return cluster.Client.Get(r.t.Context(), client.ObjectKeyFromObject(pod), pod)
}

func (r *rig) awaitBound(pod *corev1.Pod) {
	r.EventuallyWithOffset(1, func() (string, error) {
		err := r.refresh(pod)
		return pod.Spec.NodeName, err
	}).ShouldNot(BeEmpty(), "%s is not bound", pod.Name)
}

// awaitRunning fails at once if the kubelet refuses the pod.
func (r *rig) awaitRunning(pod *corev1.Pod) *corev1.Pod {
	r.EventuallyWithOffset(1, func() (corev1.PodPhase, error) {
		err := r.refresh(pod)
		return pod.Status.Phase, err
	}).ShouldNot(Equal(corev1.PodPending), "%s does not start", pod.Name)
	r.ExpectWithOffset(1, pod.Status.Phase).To(Equal(corev1.PodRunning), "%s: %s", pod.Name, pod.Status.Message)
	return pod
}

// rejection waits for the scheduler's verdict, which must be that no node fits, and returns its message.
func (r *rig) rejection(pod *corev1.Pod) string {
	r.EventuallyWithOffset(1, func() (bool, error) {
		err := r.refresh(pod)
		return pod.Spec.NodeName != "" || len(pod.Status.Conditions) > 0, err
	}).Should(BeTrue(), "%s is not tried", pod.Name)
	r.ExpectWithOffset(1, pod.Spec.NodeName).To(BeEmpty(), "%s is bound", pod.Name)
	return pod.Status.Conditions[0].Message
}

func (r *rig) awaitRejection(pod *corev1.Pod, text string) {
	r.Eventually(func() string { return r.rejection(pod) }).Should(ContainSubstring(text))
}

// end deletes a pod and waits until the kubelet has let go of it.
func (r *rig) end(pod *corev1.Pod) {
	r.Expect(cluster.Client.Delete(r.t.Context(), pod)).To(Succeed())
	r.Eventually(func() error { return r.refresh(pod) }).Should(MatchError(ContainSubstring("not found")))
}
