package rollout_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

// leftovers lists what node tune has created for the node.
func (f *fixture) leftovers() string {
	names, err := cluster.Kubectl(f.t.Context(), "get", "machineconfigpools,kubeletconfigs,machineconfigs", "-o=name", "-l", mcp.TunedNodeLabel+"="+f.name)
	f.Expect(err).NotTo(HaveOccurred())
	return names
}

func TestANodeIsTunedAndRevertedOnlyWithConsent(t *testing.T) {
	f := newFixture(t, "tuned")
	f.changePool()
	f.settle()
	labels, reboots, file := f.node().Labels, machines.Reboots("tuned"), f.write("maxPods: 50\nserializeImagePulls: false")

	for _, answer := range []string{"n\n", ""} {
		f.Expect(f.runChangingNothing(answer, "node", "tune", "tuned", "-f", file)).To(exits(cli.ExitNo, "^$",
			`(?s)maxPods: 50.*copy of MachineConfig 50-tuned.*lacks the label node-role.kubernetes.io/tuned.*will reboot.*\[y/N\].*nothing was changed`))
	}
	f.Expect(f.run("y\n", "node", "tune", "tuned", "-f", file)).To(exits(0, "node revert tuned", "will reboot"))
	f.Expect(f.kubeletSettings()).To(MatchJSON(`{"maxPods": 50, "serializeImagePulls": false}`))
	f.Expect(f.files()).To(HaveKey("/etc/tuned"))
	f.Expect(machines.Reboots("tuned")).To(Equal(reboots + 1))

	f.Expect(f.run("maxPods: 60", "node", "tune", "tuned", "-f-", "--yes", "-o=yaml")).To(exits(0, "^homePool: tuned\nnode: tuned\noutcome: Done\npool: worker-tuned-tuned-", ""))
	f.Expect(f.kubeletSettings()).To(MatchJSON(`{"maxPods": 60}`))

	f.settle()
	f.Expect(f.runChangingNothing("no\n", "node", "revert", "tuned")).To(exits(cli.ExitNo, "^$", "(?s)returns to pool tuned.*will reboot"))
	f.Expect(f.run("yes\n", "node", "revert", "tuned")).To(exits(0, "no longer tuned", ""))
	f.Expect(f.node().Labels).To(Equal(labels))
	f.Expect(f.kubeletSettings()).To(MatchJSON("{}"))
	f.Expect(f.leftovers()).To(BeEmpty())
	f.Expect(f.run("", "node", "revert", "tuned")).To(exits(0, "nothing to undo", "^$"))
	f.Expect(machines.Reboots("tuned")).To(Equal(reboots + 3))
}

func TestRevertFollowsATuneThatWasKilled(t *testing.T) {
	f := newFixture(t, "killed")
	labels, tune := f.node().Labels, []string{"node", "tune", "killed", "-y", "--name=trial", "-f", f.write("maxPods: 50")}
	expectAsBefore := func() {
		t.Helper()
		f.Expect(f.node().Labels).To(Equal(labels))
		f.Expect(f.node().Annotations).NotTo(HaveKey(mcp.TuningAnnotation))
		f.Expect(f.kubeletSettings()).To(MatchJSON("{}"))
		f.Expect(f.leftovers()).To(BeEmpty())
	}

	render := machines.HoldRendering("trial")
	f.startUntil("pool trial has not rendered", tune...).Kill()
	render()
	f.Expect(f.leftovers()).To(ContainSubstring("trial"))
	f.Expect(f.run("", "node", "revert", "killed", "-y")).To(exits(0, "pool trial is deleted", "No node reboots"))
	expectAsBefore()
	f.Expect(machines.Reboots("killed")).To(BeZero())

	reboot := machines.Hold("killed")
	f.startUntil("node killed is updating", tune...).Kill()
	f.Expect(f.run("", "node", "revert", "killed", "-y", "--timeout=500ms", "-o=yaml")).To(exits(cli.ExitNo, "outcome: TimedOut", "Revert again"))
	reboot()
	f.Expect(f.run("", "node", "revert", "killed", "-y")).To(exits(0, "pool trial is deleted", ""))
	expectAsBefore()

	// An interrupted run is finished by the next, which finds the name by itself.
	reboot = machines.Hold("killed")
	interrupted := f.startUntil("node killed is updating", tune...)
	interrupted.Signal(os.Interrupt)
	f.Expect(interrupted.Wait()).NotTo(Succeed())
	f.Expect(interrupted.Log()).To(ContainSubstring("node revert killed"))
	reboot()
	f.Expect(f.run("maxPods: 50", "node", "tune", "killed", "-y", "-f-")).To(exits(0, "in pool trial", ""))
	f.Expect(f.kubeletSettings()).To(MatchJSON(`{"maxPods": 50}`))
}

func TestAFailedTuneSaysWhyAndCanBeReverted(t *testing.T) {
	f := newFixture(t, "failing")
	f.Expect(f.run("clusterDomain: example", "node", "tune", "failing", "-y", "-f-")).To(exits(cli.ExitNo, "^$", "(?s)clusterDomain may not be set.*node revert failing"))
	f.Expect(machines.Reboots("failing")).To(BeZero())

	repair := machines.Break("failing", "kubelet does not start")
	f.Expect(f.run("maxPods: 5", "node", "tune", "failing", "-y", "-f-", "-o=yaml")).To(exits(cli.ExitNo, "outcome: Degraded", "kubelet does not start"))
	repair()
	f.Expect(f.run("", "node", "revert", "failing", "-y")).To(exits(0, "no longer tuned", ""))
	f.Expect(f.leftovers()).To(BeEmpty())
}

const (
	bare          = "maxPods: 50\nsystemReserved: {cpu: 500m}\nsyncFrequency: null\n"
	kubeletConfig = "apiVersion: machineconfiguration.openshift.io/v1\nkind: KubeletConfig\n"
	inSpec        = "spec:\n  kubeletConfig: {maxPods: 50, systemReserved: {cpu: 500m}}\n"
)

func TestEveryFormOfTheFileGivesTheSamePlan(t *testing.T) {
	f := newFixture(t, "forms")
	plan := func(text string) string { return f.run("n\n", "node", "tune", "forms", "-f", f.write(text)).Stderr }
	clean := plan(bare)
	f.Expect(clean).To(ContainSubstring("with:\n  kubeletConfig:\n    maxPods: 50\n    systemReserved:\n      cpu: 500m\nUntil"))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(bare, "\n", "\r\n"))
	for _, text := range []string{
		utf16,
		strings.Replace(bare, "null", "0s", 1),
		"\ufeff# about\n---\n---\n" + bare + "---\n# nothing\n",
		"apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n" + bare,
		kubeletConfig + inSpec + "  machineConfigPoolSelector: {matchLabels: {a: b}}\nnewer: 1\nstatus: {conditions: [{type: Success}], newer: 1}\n" +
			"metadata: {name: forms, resourceVersion: '5', managedFields: [{manager: kubectl, fieldsV1: {'f:spec': {}}}]}",
		"apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(kubeletConfig+inSpec, "\n", "\n  "),
	} {
		f.Expect(plan(text)).To(Equal(clean), text)
	}
	f.Expect(plan(kubeletConfig + inSpec + "  newer: 1")).To(And(HaveSuffix(clean), ContainSubstring(`unknown field "newer" is ignored`)))
}

func TestBadSettingsAreNamed(t *testing.T) {
	f := &fixture{WithT: NewWithT(t), t: t}
	for text, message := range map[string]string{
		"maxpods: 5":   `unknown field "maxpods"`,
		"maxPod: null": `unknown field "maxPod"`,
		kubeletConfig + "spec: {kubeletConfig: {logging: {verbosty: 1}}}": `unknown field "logging.verbosty"`,
		kubeletConfig + "spec: {kubeletconfig: {maxPods: 5}}":             "holds no kubelet setting",
		kubeletConfig + "spec: {kubeletConfig: [5]}":                      "not a map",
		"syncFrequency: soon":                  "setting syncFrequency: .*invalid duration",
		"evictionHard: {memory.availble: 1Gi}": `setting evictionHard: "memory.availble" is not one of`,
		"systemReserved: {cpus: '1'}":          `setting systemReserved: "cpus" is not one of`,
		"memoryManagerPolicy: static":          `"static" is not one of None, Static`,
		"maxPods: many":                        "setting maxPods",
		inSpec:                                 "a spec but no kind",
		"kind: Pod":                            `the kind is "Pod"`,
		"just text":                            "not a KubeletConfig",
		"# nothing":                            "holds 0 documents",
		"maxPods: 5\r---\rmaxPods: 6\r":        "holds 2 documents",
	} {
		f.Expect(f.run("", "node", "tune", "any", "-y", "-f", f.write(text))).To(exits(cli.ExitFailed, "^$", "settings.yaml.*"+message), text)
	}
}
