package command

import (
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

var update = flag.Bool("update", false, "Rewrite the golden files.")

const (
	controlPlane = "testdata/control-plane.yaml"
	samples      = "../../../../manifests/karpenter/samples/"
	header       = "apiVersion: karpenter.hypershift.openshift.io/v1\nkind: OpenshiftEC2NodeClass\nmetadata: {name: tuned}\n"
)

func runRender(stdin string, args ...string) (stdout, stderr string, err error) {
	var out, warnings strings.Builder
	var chosen settings
	command := &cobra.Command{SilenceUsage: true, SilenceErrors: true}
	chosen.addTo(command.PersistentFlags())
	command.AddCommand(newRender(&chosen))
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	command.SetErr(&warnings)
	command.SetArgs(append([]string{"render", "-n", "clusters-demo", "--releases", samples + "releases.yaml", "-f", "-"}, args...))
	err = command.Execute()
	return out.String(), warnings.String(), err
}

func TestRenderPrintsWhatTheOperatorWouldWrite(t *testing.T) {
	const golden = "testdata/class.golden.yaml"
	g := NewWithT(t)
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		t.Setenv(name, "")
	}
	stdout, stderr, err := runRender("", controlPlane, samples+"class.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stderr).To(BeEmpty())
	// Tokens are random.
	varying := regexp.MustCompile(`(?m)(^  (?:token|value): |generation-time: |Bearer\s+)[^\s,}]+`)
	masked := varying.ReplaceAllString(stdout, "${1}VARIES")
	// gzip's bytes differ between Go releases, so the file holds a digest of what they unpack to.
	masked = regexp.MustCompile(`SDRzSU\S+`).ReplaceAllStringFunc(masked, func(value string) string {
		packed, err := base64.StdEncoding.DecodeString(value)
		g.Expect(err).NotTo(HaveOccurred())
		config, err := sim.Unpack(packed)
		g.Expect(err).NotTo(HaveOccurred())
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(config)))
	})
	if *update {
		g.Expect(os.WriteFile(golden, []byte(masked), 0o600)).To(Succeed())
	}
	g.Expect(os.ReadFile(golden)).To(BeEquivalentTo(masked))

	// With what it printed as the cluster, it finds nothing to change, and warns of an edit that replaces nodes.
	again, _, err := runRender(stdout, controlPlane, samples+"class.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(again).To(Equal(stdout))
	_, stderr, err = runRender(stdout+"---\n"+strings.Replace(header, "tuned", "workers", 1)+"spec: {kubelet: {maxPods: 5}}", controlPlane)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stderr).To(MatchRegexp(`^Warning: class workers would go from config \w+ to \w+, which replaces its nodes\n$`))
}

func TestHyperShiftsVariablesReachKarpentersObjectsAsText(t *testing.T) {
	for name, value := range map[string]string{
		"RHOBS_MONITORING": "1", "KARPENTER_IMAGE_AWS": "mirror.example/chosen", "HTTPS_PROXY": "http://a:$(b)@127.0.0.1:1", "NO_PROXY": ".svc",
	} {
		t.Setenv(name, value)
	}
	stdout, _, err := runRender("", controlPlane, "--crds")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, phrase := range []string{"monitoring.rhobs/v1", "image: mirror.example/chosen", "a:$$(b)@", ".svc,kube-apiserver", "name: nodeclaims.karpenter.sh"} {
		NewWithT(t).Expect(strings.Contains(stdout, phrase)).To(BeTrue(), phrase) // a matcher would print four CRDs
	}
}

func TestRenderNamesWhatIsMissingOrWrong(t *testing.T) {
	whole, err := os.ReadFile(controlPlane)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for want, input := range map[string][]string{
		"has no HostedControlPlane":                                   {header},
		"does not ask for Karpenter":                                  {"{apiVersion: hypershift.openshift.io/v1beta1, kind: HostedControlPlane, metadata: {name: demo}}"},
		"key tls.crt of Secret clusters-demo/ignition-server-ca-cert": {strings.Replace(string(whole), "tls.crt", "other", 1)},
		`unknown field "spec.ami"`:                                    {header + "spec: {ami: mine}", controlPlane},
		"class tuned: spec.kubelet.kubeReserved[cpu]":                 {header + "spec: {kubelet: {kubeReserved: {cpu: lots}}}", controlPlane},
		`tuned: kubelet settings: unknown field "maxPod"`:             {header + "spec: {kubelet: {maxPod: 50}}", controlPlane},
		"the releases file has no version 4.20.0":                     {header + "spec: {version: 4.20.0}", controlPlane},
		"--ignition-endpoint: write it as host":                       {"", controlPlane, "--ignition-endpoint=https://ignition.example.com"},
		"--registry-overrides":                                        {"", controlPlane, "--registry-overrides=a=b,c"},
		"--update-service":                                            {"", controlPlane, "--update-service=graph"},
	} {
		stdout, _, err := runRender(input[0], input[1:]...)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
		NewWithT(t).Expect(stdout).To(BeEmpty())
	}
}

func TestFlagsForOneClusterAreNotAppliedToMany(t *testing.T) {
	g := NewWithT(t)
	g.Expect(serveOne(&controller.Options{}, "clusters-demo", "")).To(MatchError(ContainSubstring("go together")))
	g.Expect(serveOne(&controller.Options{IgnitionEndpoint: "ignition.example.com"}, "", "")).To(MatchError(ContainSubstring("needs --namespace")))
}
