package planner_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/node"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // -rapid.seed on the command line still wins
	m.Run()
}

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// fleet is a set among Machines of every relation to it.
type fleet struct {
	set      *machinev1.MachineSet
	machines []*machinev1.Machine
	// counted are the names of those that count towards the set's replicas.
	counted []string
	nodes   map[string]node.Readiness
}

func (f *fleet) readiness(name string) node.Readiness { return f.nodes[name] }

func drawFleet(t *rapid.T) *fleet {
	f := &fleet{set: &machinev1.MachineSet{}, nodes: map[string]node.Readiness{}}
	f.set.UID = "ours"
	f.set.Spec.Selector.MatchLabels = map[string]string{"set": "ours"}
	f.set.Spec.Template.Labels = map[string]string{"set": "ours"}
	f.set.Spec.Replicas = new(rapid.Int32Range(0, 8).Draw(t, "replicas"))
	f.set.Spec.MinReadySeconds = rapid.Int32Range(0, 20).Draw(t, "minReadySeconds")
	f.set.Spec.DeletePolicy = rapid.SampledFrom([]string{"", "Random", "Newest", "Oldest"}).Draw(t, "policy")
	for i := range rapid.IntRange(0, 24).Draw(t, "machines") {
		machine := f.drawMachine(t, fmt.Sprintf("m%02d", i))
		f.machines = append(f.machines, machine)
		switch rapid.SampledFrom([]string{"member", "member", "member", "orphan", "detached", "foreign", "draining", "elsewhere"}).Draw(t, "relation") {
		case "orphan":
			machine.OwnerReferences[0].Controller = nil
			fallthrough
		case "member":
			f.counted = append(f.counted, machine.Name)
		case "detached":
			machine.Labels = nil
		case "foreign":
			machine.OwnerReferences[0].UID = "theirs"
		case "draining":
			machine.DeletionTimestamp = &metav1.Time{Time: epoch}
		case "elsewhere":
			machine.Namespace = "elsewhere"
		}
	}
	return f
}

func (f *fleet) drawMachine(t *rapid.T, name string) *machinev1.Machine {
	instant := func(label string) time.Time {
		return epoch.Add(time.Duration(rapid.IntRange(-5, 5).Draw(t, label)) * time.Second)
	}
	machine := &machinev1.Machine{
		Name: name, Labels: f.set.Spec.Template.Labels, CreationTimestamp: metav1.NewTime(instant("created")),
		OwnerReferences: []metav1.OwnerReference{{UID: f.set.UID, Controller: new(true)}},
		Annotations: map[string]string{
			rapid.SampledFrom([]string{"other", planner.DeleteAnnotation, planner.OldDeleteAnnotation}).Draw(t, "annotation"): rapid.
				SampledFrom([]string{"", "", "false"}).Draw(t, "value"),
		},
	}
	if rapid.IntRange(0, 4).Draw(t, "errored") == 0 {
		machine.Status.ErrorMessage = new("")
	}
	if rapid.Bool().Draw(t, "linked") {
		machine.Status.NodeRef = &corev1.ObjectReference{Name: name}
		if rapid.Bool().Draw(t, "ready") {
			f.nodes[name] = node.Readiness{Ready: true, Since: instant("readySince")}
		}
	}
	return machine
}

// rank spells out the delete order as text that sorts: lower goes first.
func (f *fleet) rank(machine *machinev1.Machine) string {
	age, health := 0, 2
	switch seconds := int(machine.CreationTimestamp.Sub(epoch).Seconds()); f.set.Spec.DeletePolicy {
	case "Oldest":
		age = 15 + seconds
	case "Newest":
		age = 15 - seconds
	default:
		if machine.Status.NodeRef != nil {
			health = map[bool]int{false: 3, true: 4}[f.nodes[machine.Name].Ready]
		}
	}
	if machine.Status.ErrorMessage != nil {
		health = 1
	}
	if machine.Annotations[planner.DeleteAnnotation]+machine.Annotations[planner.OldDeleteAnnotation] != "" {
		health = 0
	}
	return fmt.Sprint(health, age, machine.Name)
}

func TestAPlanEndsAtTheReplicaCountAndGivesUpTheLowestRanks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, f := NewWithT(t), drawFleet(t)
		plan, err := planner.New(f.set, rapid.Permutation(f.machines).Draw(t, "order"), f.readiness)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(len(f.counted) + plan.Create - len(plan.Delete)).To(BeEquivalentTo(*f.set.Spec.Replicas))
		g.Expect(min(plan.Create, len(plan.Delete))).To(BeZero())

		var ranks []string
		for _, machine := range slices.Concat(plan.Members, plan.Adopt) {
			g.Expect(f.counted).To(ContainElement(machine.Name))
			ranks = append(ranks, f.rank(machine))
		}
		g.Expect(ranks).To(HaveLen(len(f.counted)))
		slices.Sort(ranks)
		for i, victim := range plan.Delete {
			g.Expect(f.rank(victim.Machine)).To(Equal(ranks[i]))
		}
	})
}

func TestCountsHoldExactlyUntilTheNextChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, f := NewWithT(t), drawFleet(t)
		at := func(now time.Time) planner.Counts {
			counts, _ := planner.Count(f.set, f.machines, f.readiness, now)
			return counts
		}
		counts, next := planner.Count(f.set, f.machines, f.readiness, epoch)
		g.Expect(counts.Ready).To(BeEquivalentTo(len(f.nodes)))
		if next.IsZero() {
			g.Expect(counts.Available).To(Equal(counts.Ready))
			return
		}
		g.Expect(at(next)).To(Equal(counts))
		g.Expect(at(next.Add(time.Nanosecond)).Available).To(BeNumerically(">", counts.Available))
	})
}

func TestAuthority(t *testing.T) {
	for _, test := range []struct {
		spec, status machinev1.MachineAuthority
		gate         bool
		want         planner.Authority
	}{
		{"", "", true, planner.Unmigrated},
		{"MachineAPI", "", false, planner.Unmigrated},
		{"MachineAPI", "", true, planner.Undeclared},
		{"ClusterAPI", "", false, planner.Undeclared},
		{"ClusterAPI", "MachineAPI", true, planner.Active},
		{"MachineAPI", "Migrating", false, planner.Paused},
		{"MachineAPI", "ClusterAPI", true, planner.Paused},
		{"MachineAPI", "SomethingNew", true, planner.Unrecognized},
	} {
		set := &machinev1.MachineSet{}
		set.Spec.AuthoritativeAPI, set.Status.AuthoritativeAPI = test.spec, test.status
		NewWithT(t).Expect(planner.AuthorityOf(set, test.gate)).To(Equal(test.want), "%+v", test)
	}
}
