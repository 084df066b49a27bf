package handover_test

import (
	"io"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

func TestKubeScheduler(t *testing.T) {
	u := newUser(t)
	const namespace = "clusters-tuned"
	const takeover, handback = "takeover kube-scheduler --hosted-cluster tuned", "handback kube-scheduler --hand-back-delay 1s -n " + namespace
	plane, owner := hypershift.NewControlPlane(namespace), hostedCluster("tuned")
	owner.SetAnnotations(map[string]string{hcp.DebugDeploymentsAnnotation: "etcd"})
	u.create(namespaceNamed(namespace), owner)
	u.must(sim.CreateControlPlane(u.ctx, cluster.Client, plane, sim.Credentials{Kubeconfig: []byte("k"), Certificate: []byte("c"), Key: []byte("k")}))
	u.playHyperShift(plane, scheduler.ComponentName)
	stock, taken := &appsv1.Deployment{ObjectMeta: named(namespace, scheduler.ComponentName)}, &appsv1.Deployment{ObjectMeta: named(namespace, scheduler.TakeoverName)}
	resource := &v1alpha1.HostedScheduler{ObjectMeta: named(namespace, "cluster")}
	switches := func() string { return current(u, owner).GetAnnotations()[hcp.DebugDeploymentsAnnotation] }

	u.expectRefusal(takeover, "not installed")
	ours := u.install("kube-scheduler", nil, "--hand-back-delay=1s")
	u.patch(plane, `{"spec":{"pausedUntil":"true"}}`)
	u.expectRefusal(takeover, "pausedUntil")

	t.Log("An answer that comes after the cluster has changed does not count.")
	u.patch(plane, `{"spec":{"pausedUntil":null}}`)
	u.expectRefusalWhileAsking(takeover, "Refused", func() { u.setBroken(ours, true) })
	u.setBroken(ours, false)

	t.Log("HyperShift's scheduler stays while ours is refused.")
	obstacle := &corev1.ConfigMap{ObjectMeta: taken.ObjectMeta}
	obstacle.OwnerReferences = append(obstacle.OwnerReferences, hcp.OwnerReference(plane))
	obstacle.OwnerReferences[0].Kind, obstacle.OwnerReferences[0].UID = "Other", "other"
	u.create(obstacle)
	u.Expect(u.run(takeover + " --yes")).To(exits(cli.ExitFailed, v1alpha1.ReasonNameTaken))
	u.Expect(switches()).To(Equal("etcd"))
	u.must(cluster.Client.Delete(u.ctx, obstacle))
	u.Eventually(func() error {
		return sim.HasReason(u.ctx, cluster.Client, resource, v1alpha1.ReasonWaitingForScaleDown)
	}).Should(Succeed())

	u.move(takeover, "alert on")
	u.Expect(switches()).To(Equal("etcd,kube-scheduler"))
	u.Expect(current(u, stock).Status.Replicas).To(BeZero())
	u.Expect(current(u, taken).Status.ReadyReplicas).NotTo(BeZero())

	t.Log("Ours stays while HyperShift's does not start.")
	u.setBroken(stock, true)
	u.Expect(u.run(handback + " --yes --timeout 2s")).To(exits(cli.ExitFailed, "timed out after 2s"))
	u.Expect(current(u, resource).Spec.Mode).To(Equal(v1alpha1.Takeover))
	u.setBroken(stock, false)
	u.move(handback)
	u.Expect(switches()).To(Equal("etcd"))
	u.Expect(current(u, resource)).To(BeNil())
	u.Expect(current(u, taken)).To(BeNil())

	t.Log("A Secondary keeps its name through a takeover.")
	resource = &v1alpha1.HostedScheduler{ObjectMeta: named(namespace, "mine")}
	u.create(resource)
	u.move(takeover)
	u.Expect(current(u, resource).Status.Profiles).To(ConsistOf(HaveField("Name", corev1.DefaultSchedulerName), HaveField("Name", scheduler.SecondaryName)))

	t.Log("Handing back with ours gone, from a spec that mode Secondary would refuse.")
	u.patch(resource, `{"spec":{"profiles":[{"name":"default-scheduler","preset":"NoScoring"},{"name":"spread"}]}}`)
	u.Eventually(func() error { return sim.HasReason(u.ctx, cluster.Client, resource, v1alpha1.ReasonAsExpected) }).Should(Succeed())
	u.must(cluster.Client.Delete(u.ctx, ours))
	u.awaitRelease(ours.Namespace, scheduler.OperatorName)
	u.move(handback, "schedulerName spread stay pending")
	u.Expect(current(u, stock).Status.ReadyReplicas).NotTo(BeZero())
	u.Expect(cluster.Kubectl(u.ctx, "get", "deployments,configmaps,services,poddisruptionbudgets", "--namespace", namespace, "--output=name")).NotTo(ContainSubstring(taken.Name))
	u.Expect(current(u, resource)).To(And(HaveField("Spec.Mode", v1alpha1.Secondary), HaveField("Annotations", ContainElement(ContainSubstring("NoScoring")))))
}

// expectRefusalWhileAsking changes the cluster between the question and the answer yes.
func (u *user) expectRefusalWhileAsking(line, words string, change func()) {
	u.t.Helper()
	command, before := u.command(line), u.proxy.Count(faultproxy.Writes)
	question := gbytes.NewBuffer()
	command.Stdout, command.Stderr = question, question
	answer, err := command.StdinPipe()
	u.must(err)
	u.must(command.Start())
	u.Eventually(question).Should(gbytes.Say("Go ahead"))
	change()
	_, err = io.WriteString(answer, "y\n")
	u.must(err)
	u.Expect(command.Wait()).To(HaveField("ProcessState.ExitCode()", cli.ExitNo))
	u.Expect(question).To(gbytes.Say(words))
	u.Expect(u.proxy.Count(faultproxy.Writes)).To(Equal(before))
}
