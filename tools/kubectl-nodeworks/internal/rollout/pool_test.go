package rollout_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

func TestPoolWaitOutlastsAPoolThatStillLooksUpdated(t *testing.T) {
	f := newFixture(t, "slow")
	render, reboot := machines.HoldRendering("slow"), machines.Hold("slow")
	f.changePool()
	waiting := f.startUntil("pool slow has yet to render", "pool", "wait")
	render()
	f.Eventually(waiting.Log).Should(MatchRegexp(`(?m)^\d{4}-\S+ pool slow is updating, with 0 of 1 nodes updated`))
	f.Expect(f.run("", "pool", "wait", "slow", "--timeout=300ms", "-o=yaml")).To(exits(cli.ExitNo, "outcome: TimedOut", "last seen: pool slow is updating"))
	f.Expect(waiting.Done()).NotTo(BeClosed())

	reboot()
	f.Expect(waiting.Wait()).To(Succeed())
	f.Expect(f.files()).To(HaveKey("/etc/slow"))
	f.Expect(waiting.Log()).To(And(MatchRegexp(`slow +Updated +1/1 +1/1 +rendered-slow-`), MatchRegexp(`worker +Updated`), Not(ContainSubstring("\x1b"))))
	f.Expect(f.run("", "pool", "wait", "slow", "-o=json")).To(And(HaveField("Code", 0), HaveField("Stdout", MatchJSON(`{"outcome": "Done", "pools": [
		{"name": "slow", "phase": "Updated", "config": "`+f.pool().Spec.Configuration.Name+`", "machines": 1, "updatedMachines": 1, "readyMachines": 1}]}`))))
}

func TestPoolWaitEndsWithTheCauseOnAPausedOrDegradedPool(t *testing.T) {
	f := newFixture(t, "stuck")
	f.pause(true)
	f.Expect(f.run("", "pool", "wait", "stuck", "--settle=3s")).To(exits(0, "stuck +Updated", "a recent change may have yet to show"))
	f.changePool()
	f.Expect(f.run("", "pool", "wait", "-o=yaml")).To(exits(cli.ExitNo, "outcome: Paused", "pool stuck is paused.*spec.paused"))
	f.Expect(f.run("maxPods: 5", "node", "tune", "stuck", "-f-", "-y", "-o=yaml")).To(exits(cli.ExitNo, "outcome: Refused", "pool stuck is paused"))

	repair := machines.Break("stuck", "disk full")
	f.pause(false)
	f.Expect(f.run("", "pool", "wait", "worker", "stuck")).To(exits(cli.ExitNo, "stuck +Degraded", "pool stuck is degraded.*disk full"))
	f.Expect(f.run("maxPods: 5", "node", "tune", "stuck", "-f-", "-y")).To(exits(cli.ExitNo, "^$", "node stuck is degraded: disk full"))
	f.Expect(f.leftovers()).To(BeEmpty())
	repair()
	f.Eventually(func() mcp.Phase { return mcp.StateOf(f.pool()).Phase }).Should(Equal(mcp.Updated))
}

func TestPoolWaitOutlastsAPoolThatStillLooksDegraded(t *testing.T) {
	f := newFixture(t, "repaired")
	broken := mco.NewConfig("50-broken", f.name, nil)
	broken.Spec.Config.Raw = []byte(`{"ignition":{"version":"9"}}`)
	f.create(broken)
	f.Expect(f.run("", "pool", "wait", f.name, "--settle=1s")).To(exits(cli.ExitNo, "repaired +Degraded", "unknown version"))

	render := machines.HoldRendering(f.name)
	f.Expect(cluster.Client.Delete(t.Context(), broken)).To(Succeed())
	waiting := f.startUntil("pool repaired is degraded", "pool", "wait", f.name, "--settle=10s")
	render()
	f.Expect(waiting.Wait()).To(Succeed())
	f.Expect(waiting.Log()).To(MatchRegexp("repaired +Updated"))
}

func TestNamesAreCompleted(t *testing.T) {
	f := newFixture(t, "completed")
	for _, command := range [][]string{{"pool", "wait", "worker"}, {"node", "tune"}, {"node", "revert"}} {
		f.Expect(f.run("", slices.Concat([]string{"__complete"}, command, []string{"comp"})...)).To(exits(0, "^completed\n:4\n$", ""))
	}
}

func TestMistakesAreNamed(t *testing.T) {
	f := &fixture{WithT: NewWithT(t), t: t}
	for message, args := range map[string][]string{
		`"wroker" not found`:    {"pool", "wait", "wroker"},
		"above --settle":        {"pool", "wait", "--timeout=1s", "--settle=1s"},
		"above zero":            {"pool", "wait", "--timeout=0"},
		`unknown command "wiat`: {"pool", "wiat"},
		"exactly one node":      {"node", "revert"},
		"-f FILE":               {"node", "tune", "any"},
		`"typo" not found`:      {"node", "revert", "typo"},
		`"other" not found`:     {"node", "tune", "other", "-f", f.write("maxPods: 5")},
	} {
		f.Expect(f.run("", args...)).To(exits(cli.ExitFailed, "^$", message))
	}
}
