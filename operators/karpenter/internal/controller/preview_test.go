package controller_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/readonly"
)

func TestRenderDiffShowsWhatTheOperatorWouldChangeInBothClusters(t *testing.T) {
	t.Parallel()
	// A borrowed one may have the CRDs already.
	guest, err := sim.StartGuest(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { NewWithT(t).Expect(guest.Stop()).To(Succeed()) })
	f := newFixture(t, guest)
	binary, endpoint := testenv.Binary(sim.OperatorName), "--ignition-endpoint="+f.Ignition.Endpoint()
	file := testenv.RepoFile("manifests/karpenter/samples/class.yaml")
	sample, err := os.ReadFile(file)
	f.Expect(err).NotTo(HaveOccurred())
	diff := func(class string) readonly.Result {
		// The user's shell is not the operator's. No request goes to this proxy: all are to loopback.
		shell := []string{"HTTPS_PROXY=http://127.0.0.1:1", "KARPENTER_IMAGE_AWS=mirror.example/shell"}
		return readonly.Run(t, testenv.Command{Path: binary, Env: shell, Args: []string{
			"render", "--diff", "--kubeconfig", management.Kubeconfig, "--target-kubeconfig", guest.Kubeconfig, "-n", f.Namespace, endpoint, "-f-",
		}}, class)
	}
	scopes := []readonly.Scope{{Cluster: management, Namespace: f.Namespace}, {Cluster: guest.Cluster}}
	differs := func(patterns ...string) OmegaMatcher {
		return And(readonly.Differs(patterns...), HaveField("Stdout", Not(MatchRegexp("Bearer|H4sI|eyJpZ25pdGlvbi"))))
	}
	readonly.During(t, scopes, func() {
		f.Expect(diff(string(sample))).To(differs(`^\+ Deployment \S+/karpenter$`, `^\+ CustomResourceDefinition `, `^\+ EC2NodeClass workers \(hosted cluster\)`, `userData: added \*\*\*$`))
	})

	kubeconfig := func(proxy *faultproxy.Proxy) string {
		path, err := management.WriteKubeconfig(proxy.Config(), f.Namespace)
		f.Expect(err).NotTo(HaveOccurred())
		return path
	}
	command := testenv.Command{Path: binary, Args: []string{
		"--kubeconfig", kubeconfig(f.toManagement), "--target-kubeconfig", kubeconfig(f.toGuest), "--namespace", f.Namespace, endpoint, "--health-addr=0", "--metrics-bind-address=0",
	}}
	for name, value := range f.AWS.Environment() {
		command.Env = append(command.Env, name+"="+value)
	}
	running := management.StartForTest(t, command)
	f.published("default")
	f.Expect(guest.Kubectl(t.Context(), "apply", "-f", file)).Error().NotTo(HaveOccurred())
	class := f.published("workers")
	f.settle()
	f.Expect(running.Stop()).To(Succeed())

	readonly.During(t, scopes, func() {
		f.Expect(diff(string(sample))).To(BeZero())
		f.Expect(diff(strings.Replace(string(sample), "payments", "billing", 1))).To(And(HaveField("Code", cli.ExitNo),
			HaveField("Stdout", "~ EC2NodeClass workers (hosted cluster)\n    spec.tags.team: \"payments\" -> \"billing\"\n")))
		for _, installed := range []struct{ namespace, image string }{{sim.OperatorNamespace, "any"}, {f.Namespace, "mirror.example/karpenter:1"}} {
			f.Expect(diff(fmt.Sprintf(`%s
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: karpenter-operator}, spec: {template: {spec: {containers: [{
  name: karpenter-operator, image: %q, args: [-control-plane-operator-image=mirror.example/helpers],
  env: [{name: https_proxy, value: "http://127.0.0.1:2"}, {name: NO_PROXY, valueFrom: {secretKeyRef: {name: proxy, key: list}}}]}]}}}}
`, sample, installed.namespace, installed.image))).To(And(
				differs(`^~ Deployment \S+/karpenter$`, `HTTPS_PROXY.*127\.0\.0\.1:2`, `mirror.example/helpers`),
				HaveField("Stderr", ContainSubstring("NO_PROXY counts as unset"))), installed.namespace)
		}
		withoutKubelet, _, _ := strings.Cut(string(sample), "  kubelet:")
		f.Expect(diff(withoutKubelet)).To(And(HaveField("Stderr", ContainSubstring("replaces its nodes")), differs(
			`^\+ Secret \S+/token-workers-`, `data.token: added \*\*\*$`, `spec.userData: \*\*\* -> \*\*\*$`,
			`^~ Secret \S+/`+sim.TokenSecretName(class), `^- Secret \S+/`+userDataName(class), `^- ConfigMap \S+-workers$`)))
	})
}
