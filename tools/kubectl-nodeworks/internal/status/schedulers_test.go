package status_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

func TestHostedSchedulersThroughATakeover(t *testing.T) {
	const namespace = "clusters-demo"
	f, ctx := setup(t, testenv.Options{AddToScheme: sim.Kinds}), t.Context()
	f.Expect(hypershift.Install(ctx, f.Cluster)).To(Succeed())
	f.Expect(f.Install(ctx, "manifests/kube-scheduler")).To(Succeed())
	f.setReady(sim.OperatorNamespace, sim.OperatorName, 1)
	credentials, err := sim.NewCredentials(f.Cluster)
	f.Expect(err).NotTo(HaveOccurred())
	f.create(namespaceNamed(namespace))
	f.Expect(sim.CreateControlPlane(ctx, f.Client, hypershift.NewControlPlane(namespace), credentials)).To(Succeed())
	f.setReady(namespace, scheduler.ComponentName, 2)
	misplaced := &v1alpha1.HostedScheduler{Namespace: metav1.NamespaceDefault, Name: "cluster"}
	takeover := &v1alpha1.HostedScheduler{
		Namespace: namespace, Name: "cluster", Spec: v1alpha1.HostedSchedulerSpec{Mode: v1alpha1.Takeover},
	}
	f.create(misplaced, takeover)
	f.Expect(f.unhealthy()).To(ContainElement(finding("HostedScheduler default/cluster", "NotObserved", "", "")))
	leads := func(leader installed.Leader) {
		t.Helper()
		f.Expect(f.operator(installed.KubeScheduler).HostedClusters).To(ConsistOf(And(HaveField("Name", "clusters/demo"), HaveField("Lead.Leader", leader))))
	}

	f.startOperator(installed.KubeScheduler, nil)
	f.Eventually(f.unhealthy).Should(ConsistOf(
		finding("HostedScheduler default/cluster", v1alpha1.ReasonControlPlaneMissing, "has no HostedControlPlane", "Move the HostedScheduler"),
		finding("HostedScheduler clusters-demo/cluster", v1alpha1.ReasonWaitingForScaleDown, hcp.DebugDeploymentsAnnotation, "")))
	f.Expect(f.Client.Delete(ctx, misplaced)).To(Succeed())
	leads(installed.Stock)
	f.setReady(namespace, scheduler.TakeoverName, 2)
	leads(installed.Either)
	f.Expect(sim.ScaleDownStock(ctx, f.Client, namespace, true)).To(Succeed())
	f.setReady(namespace, scheduler.ComponentName, 0)
	leads(installed.Ours)
	f.Eventually(f.unhealthy).Should(BeEmpty())
	f.Expect(f.status("--hosted-cluster=demo")).To(And(HaveField("Code", 0), HaveField("Stdout", And(
		MatchRegexp(`kube-scheduler .* 1/1 +ours in 1 of 1 hosted`), ContainSubstring("clusters/demo does not have Karpenter enabled")))))
	f.Expect(f.Client.Delete(ctx, takeover)).To(Succeed())
	f.Expect(f.report().Notices).To(ConsistOf(finding("Deployment clusters-demo/"+scheduler.TakeoverName, "LeftRunning", "has no HostedScheduler", "Hand back")))
	f.setReady(namespace, scheduler.TakeoverName, 0)
	f.Expect(f.unhealthy()).To(ContainElement(finding("HostedControlPlane clusters-demo/demo", "NoLeader", "no kube-scheduler is at work", "hand back")))

	f.hostedClustersAreCompletedAndToldApart()
}

func (f *fixture) hostedClustersAreCompletedAndToldApart() {
	twin := hypershift.NewControlPlane("team-demo")
	twin.Annotations[hcp.HostedClusterAnnotation] = "team/demo"
	f.create(namespaceNamed("team-demo"), twin, namespaceNamed("clusters-prod"), hypershift.NewControlPlane("clusters-prod"))
	complete := func(args ...string) string { return f.plugin([]string{"__complete", "status"}, args...).Stdout }
	f.Expect(complete("--hosted-cluster", "")).To(Equal("clusters/demo\nprod\nteam/demo\n:4\n"))
	f.Expect(complete("--hosted-cluster", "p")).To(Equal("prod\n:4\n"))
	f.Expect(complete("-n", "team", "--hosted-cluster", "")).To(Equal("demo\n:4\n"))

	f.Expect(f.status("--hosted-cluster=demo")).To(And(HaveField("Code", 1), HaveField("Stderr", ContainSubstring("one of clusters/demo, team/demo"))))
	f.Expect(f.report("--hosted-cluster=team/demo").Guest.Name).To(Equal("team/demo"))
	f.Expect(f.report("--hosted-cluster=demo", "-n", "clusters-demo").Guest.Name).To(Equal("clusters/demo"))
}
