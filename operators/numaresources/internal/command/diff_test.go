package command_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/readonly"
)

func TestRenderDiffShowsWhatTheOperatorWouldChange(t *testing.T) {
	f := newFixture(t)
	f.openShift("4.19.2", "worker", "custom")
	const (
		header    = "apiVersion: nodetopology.openshift.io/v1\nkind: NUMAResourcesOperator\nmetadata: {name: numaresourcesoperator}\n"
		scheduler = "apiVersion: nodetopology.openshift.io/v1\nkind: NUMAResourcesScheduler\nmetadata: {name: numaresourcesscheduler}\n"
	)
	// The diff takes the settings of the installed operator, here as the files would change it.
	installed := fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: numaresources-operator}, spec: {template: {spec: {containers: [{name: operator,
  args: [--metrics-secure, --image-exporter=%s], env: [{name: RELATED_IMAGE_SCHEDULER, value: "%[2]s"}, {name: NODEWORKS_OPERAND_NAMESPACE, value: %s}]}]}}}}
`, installNamespace, ownImage, f.namespace)
	diff := func(input string, args ...string) readonly.Result {
		command := operatorCommand(f, append([]string{"render", "--diff", "--kubeconfig", cluster.Kubeconfig, "-f-"}, args...)...)
		// The user's shell is not the operator's.
		command.Env = append(command.Env, "NAMESPACE=shell", "RELATED_IMAGE_EXPORTER=shell", "RELATED_IMAGE_SCHEDULER=shell")
		return readonly.Run(t, command, input)
	}
	scopes := []readonly.Scope{{Cluster: cluster}}
	groups := fmt.Sprintf("{nodeGroups: [{poolName: worker}, {poolName: custom, %s}]}", customPolicy)
	both := header + "spec: " + groups + "\n---\n" + scheduler + "spec: {}\n"
	readonly.During(t, scopes, func() {
		f.Expect(diff(both + installed)).To(readonly.Differs(`^\+ MachineConfig 51-`, `^\+ DaemonSet `+f.namespace+"/numaresourcesoperator-custom", `^\+ Deployment `))
		f.Expect(diff(both, "--operand-namespace=absent")).To(readonly.Differs(`^\+ DaemonSet absent/`))
		stock := "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: stock, name: numaresources-controller-manager}}"
		f.Expect(diff(both + stock).Stderr).To(ContainSubstring("stands by because of Deployment stock/"))
	})

	f.start()
	exporters, schedulers := f.exporters(groups), f.scheduler("{}")
	f.rollOut("worker", "custom")
	f.rollOutScheduler()
	await(f, exporters, available())
	await(f, schedulers, available())
	f.must(f.operator.Stop())

	readonly.During(t, scopes, func() {
		f.Expect(diff(both + installed)).To(BeZero())
		f.Expect(diff(both, "--image-exporter", ownImage, "--image-scheduler", ownImage)).To(BeZero())
		f.Expect(diff(both)).To(readonly.Differs(`\.image: "` + ownImage + `" -> "localhost/nodeworks/numaresources`))
		f.Expect(diff(header + "spec: {nodeGroups: [{poolName: worker, config: {infoRefreshPeriod: 33s}}]}\n" + installed)).To(readonly.Differs(
			"^~ DaemonSet .*-worker$", `^ +\+ .*=33s$`, "^- DaemonSet .*-custom$", "^- ConfigMap .*-custom$", "^- MachineConfig 51-numaresourcesoperator-custom$"))
		f.Expect(diff(header + "spec: {nodeGroups: [{poolName: typo}]}")).To(And(HaveField("Code", cli.ExitFailed), HaveField("Stderr", ContainSubstring("typo"))))
	})
}
