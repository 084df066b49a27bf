package numa_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/internal/pluginrun"
)

// These tests run the built plugin's topology and explain. Those see every node, so the tests take turns.
var (
	cluster *testenv.Cluster
	// withoutCRD is what topology said before the CRD was installed.
	withoutCRD pluginrun.Result
)

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{AddToScheme: runtime.NewSchemeBuilder(nrtv1alpha2.AddToScheme)}, func(started *testenv.Cluster) (err error) {
		cluster = started
		ctx, node := context.Background(), &corev1.Node{Name: "early"}
		createErr := cluster.Client.Create(ctx, node)
		withoutCRD, err = pluginrun.Run(ctx, cluster.Kubeconfig, "topology")
		return errors.Join(createErr, err, cluster.Client.Delete(ctx, node),
			cluster.InstallCRDs(testenv.RepoFile("operators/numaresources/pkg/rte/noderesourcetopologies.yaml")))
	})
}

// A site is the cluster during one test.
type site struct {
	*WithT
	t          *testing.T
	kubelets   *kubelet.Cluster
	kubeconfig string
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{WithT: NewWithT(t), t: t, kubeconfig: cluster.Kubeconfig}
	inDefault := client.InNamespace(metav1.NamespaceDefault)
	s.Expect(errors.Join(
		cluster.Client.DeleteAllOf(t.Context(), &corev1.Pod{}, inDefault, client.GracePeriodSeconds(0)),
		cluster.Client.DeleteAllOf(t.Context(), &coordinationv1.Lease{}, inDefault),
		cluster.Client.DeleteAllOf(t.Context(), &corev1.Node{}),
		cluster.Client.DeleteAllOf(t.Context(), &nrtv1alpha2.NodeResourceTopology{}),
	)).To(Succeed())
	var err error
	s.kubelets, err = kubelet.NewCluster(t.Context(), cluster.Config)
	s.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(s.kubelets.Stop)
	return s
}

// node is a simulated node that publishes only when told to.
type node struct {
	*kubelet.Kubelet
	site *site
}

func (s *site) addNode(config kubelet.Config) node {
	k, err := kubelet.New(config)
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(func() {
		s.kubelets.Stop()
		k.Close()
	})
	_, err = s.kubelets.Add(s.t.Context(), k, kubelet.NodeOptions{NoHeartbeat: true})
	s.Expect(err).NotTo(HaveOccurred())
	return node{k, s}
}

func (n node) publish() node {
	n.site.write(n.Topology())
	return n
}

// publishWithLease publishes as an exporter that last renewed its Lease so long ago.
func (n node) publishWithLease(age time.Duration) {
	content, err := topology.Decode(n.Topology())
	n.site.Expect(err).NotTo(HaveOccurred())
	content.LeaseNamespace = metav1.NamespaceDefault
	n.site.write(content.Encode())
	n.site.create(&coordinationv1.Lease{
		Namespace: content.LeaseNamespace, Name: n.Name(), Labels: map[string]string{topology.LeaseLabel: "true"},
		Spec: coordinationv1.LeaseSpec{
			RenewTime: new(metav1.NewMicroTime(time.Now().Add(-age))), LeaseDurationSeconds: new(int32(topology.LeaseDuration.Seconds())),
		},
	})
}

// start binds a pod to the node, and reports whether its kubelet ran it.
func (n node) start(pod *corev1.Pod) bool {
	pod.Spec.NodeName = n.Name()
	n.site.create(pod)
	n.site.Eventually(func() (corev1.PodPhase, error) {
		err := cluster.Client.Get(n.site.t.Context(), client.ObjectKeyFromObject(pod), pod)
		return pod.Status.Phase, err
	}).Should(BeElementOf(corev1.PodRunning, corev1.PodFailed))
	return pod.Status.Phase == corev1.PodRunning
}

func (n node) edit(change func(*corev1.Node)) {
	object := &corev1.Node{}
	n.site.Expect(cluster.Client.Get(n.site.t.Context(), client.ObjectKey{Name: n.Name()}, object)).To(Succeed())
	change(object)
	n.site.Expect(cluster.Client.Update(n.site.t.Context(), object)).To(Succeed())
}

func (s *site) create(object client.Object) {
	s.t.Helper()
	s.Expect(cluster.Client.Create(s.t.Context(), object)).To(Succeed())
}

func (s *site) write(report *nrtv1alpha2.NodeResourceTopology) {
	s.Expect(client.IgnoreNotFound(cluster.Client.Delete(s.t.Context(), report.DeepCopy()))).To(Succeed())
	s.create(report)
}

func (s *site) file(content string) string {
	path := filepath.Join(s.t.TempDir(), "input.yaml")
	s.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// actAsReaderOf makes the plugin run as a user who may read only these resources.
func (s *site) actAsReaderOf(resources ...string) {
	named := metav1.ObjectMeta{Name: "reader-" + rand.String(5)}
	s.create(&rbacv1.ClusterRole{ObjectMeta: named, Rules: []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: resources, Verbs: []string{"get", "list"}}}})
	s.create(&rbacv1.ClusterRoleBinding{
		ObjectMeta: named,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: named.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: named.Name}},
	})
	s.Eventually(func() error {
		_, err := cluster.Kubectl(s.t.Context(), "get", resources[0], "--as="+named.Name)
		return err
	}).Should(Succeed())
	config, err := cluster.UserConfig(named.Name)
	s.Expect(err).NotTo(HaveOccurred())
	s.kubeconfig, err = cluster.WriteKubeconfig(config, "")
	s.Expect(err).NotTo(HaveOccurred())
}

func (s *site) run(code int, args ...string) pluginrun.Result {
	s.t.Helper()
	result, err := pluginrun.Run(s.t.Context(), s.kubeconfig, args...)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(result.Code).To(Equal(code), result.Stdout+result.Stderr)
	return result
}

func decode[Report any](s *site, result pluginrun.Result) (report Report) {
	s.t.Helper()
	s.Expect(json.Unmarshal([]byte(result.Stdout), &report)).To(Succeed(), result.Stderr)
	return report
}

// sharedPod requests CPUs that no kubelet pins.
func sharedPod(name string, cpus int64) *corev1.Pod {
	pod := kubelet.PinnedPod(name, cpus, kubelet.GiB)
	pod.Spec.Containers[0].Resources.Limits = nil
	return pod
}
