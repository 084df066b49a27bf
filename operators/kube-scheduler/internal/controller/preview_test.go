package controller_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/readonly"
)

func TestRenderDiffShowsWhatTheOperatorWouldChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t, cluster)
	f.createControlPlane()
	const header = "apiVersion: scheduler.nodeworks.io/v1alpha1\nkind: HostedScheduler\nmetadata: {name: cluster}\n"
	binary, sample := testenv.Binary(sim.OperatorName), testenv.RepoFile("manifests/kube-scheduler/samples/profiles.yaml")
	admin, err := cluster.WriteKubeconfig(cluster.Config, f.namespace)
	f.Expect(err).NotTo(HaveOccurred())
	diff := func(file, stdin string) readonly.Result {
		command := testenv.Command{Path: binary, Args: []string{"render", "--diff", "--kubeconfig", admin, "-f", file}}
		return readonly.Run(t, command, stdin)
	}
	scopes := []readonly.Scope{{Cluster: cluster, Namespace: f.namespace}}
	readonly.During(t, scopes, func() {
		f.Expect(diff(sample, "")).To(And(readonly.Differs(`(?s)\A\+ ConfigMap .*pack-gpus.*\n\+ Deployment `), HaveField("Stderr", ContainSubstring("5 to create, 0 to change"))))
	})

	account, err := cluster.WriteKubeconfig(f.proxy.Config(), f.namespace)
	f.Expect(err).NotTo(HaveOccurred())
	running := cluster.StartForTest(t, testenv.Command{Path: binary, Args: []string{
		"--kubeconfig", account, "--namespace", f.namespace, "--leader-elect=false", "--health-addr=0", "--metrics-bind-address=0",
	}})
	f.Expect(cluster.Kubectl(t.Context(), "apply", "-n", f.namespace, "-f", sample)).Error().NotTo(HaveOccurred())
	f.runPods(secondary)
	f.awaitReasonOf("cluster", v1alpha1.ReasonAsExpected)
	f.Expect(running.Stop()).To(Succeed())

	readonly.During(t, scopes, func() {
		f.Expect(diff(sample, "")).To(BeZero())
		dump, err := cluster.Kubectl(t.Context(), "get", "-n", f.namespace, "hostedschedulers,hostedcontrolplanes,deployments,secrets", "-o=yaml", "--show-managed-fields")
		f.Expect(err).NotTo(HaveOccurred())
		f.Expect(diff("-", dump)).To(BeZero())
		f.Expect(diff("-", header+"spec: {replicas: 4}")).To(readonly.Differs(`(?s)\A~ ConfigMap .*\n +- [^\n]*pack-gpus.*~ Deployment .*spec.replicas: \d -> 4\n`))
		f.Expect(diff("-", header+"spec: {mode: Takeover}")).To(And(readonly.Differs(`\+ Deployment \S+/`+takeover), HaveField("Stderr", ContainSubstring("HyperShift's scheduler still runs"))))
		f.Expect(diff("-", header+"spec: {mode: Sideways}")).To(And(HaveField("Code", cli.ExitFailed), HaveField("Stderr", ContainSubstring("spec.mode"))))
	})

	f.delete(scheduler.ServingSecretName, &corev1.Secret{})
	readonly.During(t, scopes, func() {
		f.Expect(diff(sample, "")).To(readonly.Differs(`\n- ServiceMonitor `))
	})

	f.patchPlane(`{"spec": {"pausedUntil": "true"}}`)
	f.Expect(diff(sample, "")).To(And(HaveField("Code", 0), HaveField("Stdout", ""), HaveField("Stderr", ContainSubstring("pausedUntil"))))
}
