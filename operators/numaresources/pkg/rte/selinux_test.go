package rte_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_2"
	"github.com/coreos/ignition/v2/config/v3_2/types"
	. "github.com/onsi/gomega"
	"github.com/vincent-petithory/dataurl"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
)

func parsedIgnition(g Gomega) (types.Config, []byte) {
	config, report, err := v3_2.Parse(query(g, platform.OpenShift).Manifests.MachineConfig.Spec.Config.Raw)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Entries).To(BeEmpty(), "not even a warning")
	g.Expect(config.Storage.Files).To(ConsistOf(HaveField("Path", "/etc/selinux/rte.cil")))
	module, err := dataurl.DecodeString(*config.Storage.Files[0].Contents.Source)
	g.Expect(err).NotTo(HaveOccurred())
	return config, module.Data
}

func TestIgnitionInstallsThePolicyBeforeTheKubelet(t *testing.T) {
	g := NewWithT(t)
	config, module := parsedIgnition(g)
	g.Expect(os.ReadFile("rte.cil")).To(Equal(module))
	g.Expect(config.Systemd.Units).To(ConsistOf(And(
		HaveField("Name", "rte-selinux-policy-install.service"),
		HaveField("Enabled", HaveValue(BeTrue())),
		HaveField("Contents", HaveValue(And(ContainSubstring("Before=kubelet.service"), ContainSubstring("semodule --install=/etc/selinux/rte.cil")))),
	)))
}

// The base policy declares only the names that the module uses, so this shows that the module
// compiles and what it grants, not that a node's policy has those names.
func TestPolicyCompiles(t *testing.T) {
	compiler, err := exec.LookPath("secil2conf")
	if err != nil {
		t.Skip("needs secil2conf, from the package secilc")
	}
	for extra, sockets := range map[string]int{"": 1, "(type kubelet_var_lib_t)": 2} {
		g := NewWithT(t)
		_, module := parsedIgnition(g)
		source, output := filepath.Join(t.TempDir(), "rte.cil"), filepath.Join(t.TempDir(), "policy.conf")
		g.Expect(os.WriteFile(source, append(module, extra...), 0o600)).To(Succeed())
		messages, err := exec.CommandContext(t.Context(), compiler, "--output", output, "testdata/base.cil", source).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(messages))

		policy, err := os.ReadFile(output)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(policy)).To(And(
			ContainSubstring("allow rte.process kubelet_t : unix_stream_socket { connectto };"),
			MatchRegexp(`typeattribute rte\.process [^;]*container_domain`),
		))
		g.Expect(strings.Count(string(policy), "_var_lib_t : sock_file")).To(Equal(sockets))
	}
}
