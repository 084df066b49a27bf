package numa_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/tools/internal/pluginrun"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/explain"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
)

func (s *site) explainPod(name string) explain.Pod {
	result, err := pluginrun.Run(s.t.Context(), s.kubeconfig, "explain", "pod", name, "-o", "json")
	s.Expect(err).NotTo(HaveOccurred())
	return decode[explain.Report](s, result).Pods[0]
}

func reasons(pod explain.Pod) map[string]string {
	byNode := map[string]string{}
	for _, node := range pod.Nodes {
		byNode[node.Name] = node.Reason
	}
	return byNode
}

func TestExplainAgreesWithTheKubelet(t *testing.T) {
	s := newSite(t)
	restricted := kubelet.TwoZones("b")
	restricted.Settings.TopologyManagerPolicy, restricted.Settings.TopologyManagerScope = topology.PolicyRestricted, topology.ScopePod
	nodes := []node{s.addNode(kubelet.TwoZones("a")).publish(), s.addNode(restricted).publish()}
	random := rand.New(rand.NewPCG(1, 2))
	verdictIfRan := map[bool]explain.Verdict{true: explain.Fits, false: explain.DoesNotFit}
	outcomes := map[bool]int{}
	for i := range 16 {
		pod := kubelet.PinnedPod(fmt.Sprint("pod-", i), 1+random.Int64N(10), (1+random.Int64N(12))*kubelet.GiB)
		if i%3 == 0 {
			pod.Spec.Containers = append(pod.Spec.Containers, kubelet.PinnedContainer("helper", 1+random.Int64N(4), kubelet.GiB))
		}
		waiting := pod.DeepCopy()
		s.create(waiting)
		said := s.explainPod(pod.Name).Nodes[i%2]
		s.Expect(cluster.Client.Delete(t.Context(), waiting)).To(Succeed())

		ran := nodes[i%2].start(pod)
		nodes[i%2].publish()
		outcomes[ran]++
		s.Expect(said.Verdict).To(Equal(verdictIfRan[ran]), "%s: %s", pod.Name, said.Reason)
		if ran {
			held := s.explainPod(pod.Name).Binding.Containers
			s.Expect(held).To(HaveLen(len(pod.Spec.Containers)))
			for c := range held {
				s.Expect(said.Containers[c].Zones).To(Equal(held[c].Zones), pod.Name)
			}
		}
	}
	s.Expect(outcomes).To(And(HaveKeyWithValue(true, BeNumerically(">", 3)), HaveKeyWithValue(false, BeNumerically(">", 3))))
}

func TestExplainKeepsAPodOffNodesForOrdinaryReasons(t *testing.T) {
	s := newSite(t)
	add := func(name string) node { return s.addNode(kubelet.TwoZones(name)).publish() }
	taint := func(key string, effect corev1.TaintEffect) func(*corev1.Node) {
		return func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: key, Effect: effect}} }
	}
	add("cordoned").edit(func(n *corev1.Node) { n.Spec.Unschedulable = true })
	add("windows").edit(func(n *corev1.Node) { n.Labels[corev1.LabelOSStable] = "windows" })
	add("tainted").edit(taint("gpu", corev1.TaintEffectNoSchedule))
	add("tolerated").edit(taint("ours", corev1.TaintEffectNoExecute))
	add("shunned").edit(taint("gpu", corev1.TaintEffectPreferNoSchedule))
	s.Expect(add("busy").start(sharedPod("shared", 25))).To(BeTrue())
	crowded := kubelet.TwoZones("crowded")
	crowded.MaxPods = 1
	s.Expect(s.addNode(crowded).publish().start(sharedPod("only", 1))).To(BeTrue())

	pod := kubelet.PinnedPod("app", 4, kubelet.GiB)
	pod.Spec.NodeSelector = map[string]string{corev1.LabelOSStable: "linux"}
	pod.Spec.Tolerations = []corev1.Toleration{{Key: "ours", Operator: corev1.TolerationOpExists}}
	s.create(pod)
	s.Expect(reasons(s.explainPod("app"))).To(Equal(map[string]string{
		"cordoned":  "cordoned",
		"windows":   "does not match the pod's node selector or affinity",
		"tainted":   "the pod does not tolerate the taint gpu:NoSchedule",
		"busy":      "the whole node lacks 4 cpu [free: 3]",
		"crowded":   "has as many pods as it allows",
		"tolerated": "",
		"shunned":   "",
	}))
	s.Expect(s.run(0, "explain", "pod", "app").Stdout).To(And(
		HavePrefix("Pod default/app fits on 2 of 7 nodes.\n  yes  shunned, tolerated\n         app in node-0\n"),
		ContainSubstring("It uses the default scheduler"),
		ContainSubstring("Not checked: "),
	))
	s.Expect(strings.Fields(s.run(0, "__complete", "explain", "pod", "s").Stdout)).To(Equal([]string{"shared", ":4"}))

	daemon := s.file("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {template: {spec: {containers: [{name: app}]}}}}")
	report := decode[explain.Report](s, s.run(0, "explain", "-f", daemon, "-o", "json"))
	s.Expect(reasons(report.Pods[0])).To(And(HaveKeyWithValue("cordoned", ""), HaveKeyWithValue("tainted", ContainSubstring("taint"))))
}

func TestExplainTreatsDoubtfulDataAsTheSchedulerDoes(t *testing.T) {
	s := newSite(t)
	s.addNodesOfEachTrust()
	s.create(kubelet.PinnedPod("pinned", 4, kubelet.GiB))
	s.create(sharedPod("shared", 4))
	s.Expect(reasons(s.explainPod("pinned"))).To(And(
		HaveKeyWithValue("full", ""), HaveKeyWithValue("limited", ""), HaveKeyWithValue("missing", ""),
		HaveKeyWithValue("stale", HavePrefix("stale")), HaveKeyWithValue("invalid", HavePrefix("invalid")),
	))
	s.Expect(s.explainPod("shared").Nodes).To(HaveEach(HaveField("Verdict", explain.Fits)))

	s.actAsReaderOf(numa.Nodes, numa.Pods)
	s.Expect(s.run(cli.ExitIncomplete, "explain", "pod", "pinned").Stdout).To(And(
		ContainSubstring("may fit on 5 of 5"), ContainSubstring("Could not read noderesourcetopologies")))
}

func TestExplainSaysWhereABoundPodIs(t *testing.T) {
	s := newSite(t)
	worker := s.addNode(kubelet.TwoZones("worker")).publish()
	s.Expect(worker.start(kubelet.PinnedPod("app", 4, kubelet.GiB))).To(BeTrue())
	s.Expect(s.run(0, "explain", "pod", "app").Stdout).To(ContainSubstring("does not show it yet"))
	worker.publish()
	s.Expect(s.run(0, "explain", "pod", "app").Stdout).To(Equal("Pod default/app is bound to worker, and is Running.\n  app in node-0, on CPUs 1-2,17-18\n"))

	s.Expect(worker.start(kubelet.PinnedPod("wide", 16, kubelet.GiB))).To(BeFalse())
	s.Expect(s.run(cli.ExitNo, "explain", "pod", "wide").Stdout).To(ContainSubstring("TopologyAffinityError"))
	s.Expect(s.run(cli.ExitFailed, "explain", "pod", "app", "-n", "other").Stderr).To(ContainSubstring("reading pod other/app"))
}

func TestExplainReadsPodsAndWorkloadsFromFiles(t *testing.T) {
	s := newSite(t)
	worker := s.addNode(kubelet.TwoZones("worker")).publish()
	spec := func(resources string) string {
		return "{containers: [{name: app, image: app, resources: " + resources + "}]}"
	}
	object := func(version, kind, spec string) string {
		return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: app}\nspec: %s\n", version, kind, spec)
	}
	pod := func(resources string) string { return s.file(object("v1", "Pod", spec(resources))) }

	wide := spec("{limits: {cpu: 16, memory: 1Gi}}")
	template := "{template: {spec: " + wide + "}}"
	all := object("v1", "Service", "{}") + object("v1", "Pod", wide) + object("v1", "ReplicationController", template) +
		object("batch/v1", "Job", template) + object("batch/v1", "CronJob", "{jobTemplate: {spec: "+template+"}}")
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"} {
		all += object("apps/v1", kind, template)
	}
	report := decode[explain.Report](s, s.run(cli.ExitNo, "explain", "-f", s.file(all), "-n", "team", "-o", "json"))
	s.Expect(report.Pods).To(And(HaveLen(8), HaveEach(And(HaveField("Namespace", "team"),
		WithTransform(reasons, HaveKeyWithValue("worker", `cannot align container "app": 16 cpu in one zone [free: node-0 14, node-1 14]`))))))

	s.Expect(s.run(cli.ExitNo, "explain", "-f", pod("{limits: {cpu: 40}}")).Stdout).To(ContainSubstring("lacks 40 cpu"), "the request is the limit")
	wholePod := s.file(object("v1", "Pod", "{resources: {limits: {cpu: 40}}, containers: [{name: app}]}"))
	s.Expect(s.run(cli.ExitNo, "explain", "-f", wholePod).Stdout).To(ContainSubstring("lacks 40 cpu"))
	claiming := s.file(object("apps/v1", "StatefulSet", "{volumeClaimTemplates: [{metadata: {name: data}}], template: {spec: "+spec("{}")+"}}"))
	s.Expect(s.run(cli.ExitIncomplete, "explain", "-f", claiming).Stdout).To(And(ContainSubstring("may fit"), ContainSubstring("depends on its volume claims")))

	unnamed := strings.Replace(object("batch/v1", "Job", template), "name: app", "generateName: run-", 1)
	s.Expect(decode[explain.Report](s, s.run(cli.ExitNo, "explain", "-f", s.file(unnamed+unnamed), "-o", "json")).Pods).To(
		HaveExactElements(HaveField("Name", "run-(1)"), HaveField("Name", "run-(2)")))

	for path, problem := range map[string]string{
		pod("{requests: {cpu: 2}, limits: {cpu: 1}}"): `container "app": cpu has a request of 2, above its limit of 1`,
		pod("{requests: {example.com/nic: 1}}"):       "example.com/nic needs a limit",
		pod("{limits: {memory: 1GB}}"):                "input.yaml",
		s.file(object("apps/v1", "Deployment", "{}")): "Deployment default/app: its pod has no containers",
		s.file(object("v1", "Service", "{}")):         "found none of Pod, Deployment",
	} {
		s.Expect(s.run(cli.ExitFailed, "explain", "-f", path).Stderr).To(ContainSubstring(problem))
	}

	running := kubelet.PinnedPod("app", 10, kubelet.GiB)
	s.Expect(worker.start(running)).To(BeTrue())
	worker.publish()
	s.addNode(kubelet.TwoZones("other")).publish()
	dump, err := cluster.Kubectl(t.Context(), "get", "pod", running.Name, "--output=yaml", "--show-managed-fields")
	s.Expect(err).NotTo(HaveOccurred())
	clean := s.run(0, "explain", "-f", pod("{limits: {cpu: 10, memory: 1Gi}}"))
	s.Expect(clean.Stdout).To(ContainSubstring("fits on 2 of 2"))
	s.Expect(s.run(0, "explain", "-f", s.file(dump))).To(Equal(clean))
}
