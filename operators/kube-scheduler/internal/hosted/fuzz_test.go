package hosted_test

import (
	"encoding/json"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

func FuzzRender(f *testing.F) {
	const gates = "status: {featureGates: [{enabled: [{name: A}], disabled: [{name: B}]}]}"
	f.Add(`{"mode":"Takeover","profiles":[{"name":"a","scoringStrategy":{"type":"RequestedToCapacityRatio","resources":[{"name":"cpu","weight":2}],"shape":[{"utilization":5,"score":1}]}}]}`,
		`{"scheduler":{"profile":"NoScoring"}}`, "--feature-gates=A=true,B=false", "")
	f.Add(`{"image":"a/b:c","logLevel":4,"replicas":2,"clientConnection":{"qps":100000}}`,
		`{"apiServer":{"tlsSecurityProfile":{"type":"Custom","custom":{"minTLSVersion":"VersionTLS12","ciphers":["ECDHE-RSA-AES128-GCM-SHA256","$(A)"]}}}}`, "", gates)
	f.Add(`{}`, `{"featureGate":{"featureSet":"CustomNoUpgrade","customNoUpgrade":{"enabled":["A=true,$(B)"]}}}`, "", "")
	f.Add(`{"profiles":[{"name":"a\"b"}]}`, `{}`, "--feature-gates=A=true --v=9", "{")
	f.Fuzz(func(t *testing.T, specText, configuration, stockArg, gatesFile string) {
		g := NewWithT(t)
		in := inputs(g)
		var asked spec
		if json.Unmarshal([]byte(specText), &asked) != nil || json.Unmarshal([]byte(configuration), in.ControlPlane.Spec.Configuration) != nil {
			t.Skip()
		}
		in.Stock.Spec.Template.Spec.Containers[0].Args = []string{stockArg}
		if gatesFile != "" {
			in.FeatureGates = &corev1.ConfigMap{Data: map[string]string{"feature-gate.yaml": gatesFile}}
		}
		rendered, err := hosted.Render(in, asked, owner)
		if err != nil {
			g.Expect(errors.As(err, new(*condition.RefusalError))).To(BeTrue(), "%v would be retried", err)
			return
		}
		expectSchedulerTakes(g, containerOf(rendered).Args)
		for _, profile := range configOf(g, rendered.ConfigMap).Profiles {
			g.Expect(rendered.Profiles).To(ContainElement(HaveField("Name", *profile.SchedulerName)))
		}
		recorded, intact := modes.RecordedSpec(rendered.Deployment)
		g.Expect(intact).To(BeTrue())
		g.Expect(render(g, in, recorded).Deployment).To(Equal(rendered.Deployment))
	})
}

// expectSchedulerTakes reads the arguments with the flag types of the real scheduler.
func expectSchedulerTakes(g Gomega, args []string) {
	g.Expect(args).NotTo(ContainElement(ContainSubstring("$")), "the kubelet would expand it")
	flags := pflag.NewFlagSet("kube-scheduler", pflag.ContinueOnError)
	for _, name := range []string{"config", "tls-cert-file", "tls-private-key-file", "secure-port", "authentication-kubeconfig", "authorization-kubeconfig"} {
		flags.String(name, "", "")
	}
	flags.IntP("v", "v", 0, "")
	flags.Var(cliflag.NewMapStringBool(new(map[string]bool)), "feature-gates", "")
	version, suites := flags.String("tls-min-version", "", ""), flags.StringSlice("tls-cipher-suites", nil, "")
	g.Expect(flags.Parse(args)).To(Succeed())
	g.Expect(flags.Args()).To(BeEmpty())
	g.Expect(cliflag.TLSVersion(*version)).Error().NotTo(HaveOccurred())
	g.Expect(cliflag.TLSCipherSuites(*suites)).Error().NotTo(HaveOccurred())
}
