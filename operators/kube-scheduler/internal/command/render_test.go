package command

import (
	"flag"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var update = flag.Bool("update", false, "Rewrite the golden file.")

const (
	controlPlane = "testdata/control-plane.yaml"
	samples      = "../../../../manifests/kube-scheduler/samples/"
	header       = "apiVersion: scheduler.nodeworks.io/v1alpha1\nkind: HostedScheduler\nmetadata: {name: tuned}\n"
	bareHCP      = "---\napiVersion: hypershift.openshift.io/v1beta1\nkind: HostedControlPlane\nmetadata: {name: demo}\n"
)

func runRender(stdin string, files ...string) (stdout, stderr string, err error) {
	var out, warnings strings.Builder
	command := newRender()
	command.SilenceUsage = true
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	command.SetErr(&warnings)
	command.SetArgs(append([]string{"-n", "clusters-demo", "-f", "-"}, files...))
	err = command.Execute()
	return out.String(), warnings.String(), err
}

func TestRenderPrintsTheObjectsAndWarns(t *testing.T) {
	const golden = "testdata/profiles.golden.yaml"
	g := NewWithT(t)
	stdout, stderr, err := runRender("", controlPlane, samples+"profiles.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	if *update {
		g.Expect(os.WriteFile(golden, []byte(stdout), 0o600)).To(Succeed())
	}
	g.Expect(os.ReadFile(golden)).To(BeEquivalentTo(stdout))
	g.Expect(stderr).To(HavePrefix("Warning: clusters-demo/cluster ignores HostedControlPlane spec.configuration.scheduler.policy"))
}

func TestRenderNamesWhatIsMissingOrWrong(t *testing.T) {
	for want, input := range map[string][]string{
		"has no HostedScheduler":                  {"", controlPlane},
		"clusters-demo has no HostedControlPlane": {header},
		"Deployment clusters-demo/kube-scheduler": {header + bareHCP},
		"spec.mode: Unsupported value":            {header + "spec: {mode: takeover}", controlPlane},
		`unknown field "spec.qps"`:                {header + "spec: {qps: 500}", controlPlane},
		"has cluster already":                     {header, controlPlane, samples + "minimal.yaml"},
	} {
		stdout, _, err := runRender(input[0], input[1:]...)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
		NewWithT(t).Expect(stdout).To(BeEmpty())
	}
}
