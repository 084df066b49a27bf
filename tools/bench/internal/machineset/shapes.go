package machineset

import (
	"context"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

func (b *bench) tinySets(ctx context.Context) error {
	return b.compareGrowing(ctx, "tiny-sets", 0, b.Sized(100), 1)
}

// orphans starts ours on Machines that have lost their owners, as after a restore from a backup.
func (b *bench) orphans(ctx context.Context) error {
	const each = 3
	namespace, err := b.newNamespace(ctx)
	if err != nil {
		return err
	}
	sets, err := b.addSets(ctx, namespace, b.Sized(100), each)
	if err != nil {
		return err
	}
	if err := parallel.Each(ctx, 0, each*len(sets), func(ctx context.Context, i int) error {
		return b.Client.Create(ctx, sim.NewOrphan(sets[i/each], memberName(i)))
	}); err != nil {
		return err
	}
	t, err := b.start(ctx, ours, "orphans", namespace)
	if err != nil {
		return err
	}
	defer t.stop()
	if err := t.awaitSets(ctx, sets, func(set *machinev1.MachineSet) bool { return set.Status.Replicas == each }); err != nil {
		return err
	}
	if made := t.made(); made > 0 {
		return fmt.Errorf("%d Machines were made beside the orphans", made)
	}
	usage, err := t.controller.Usage()
	if err == nil {
		b.AddCost("A start on orphans, three to a set", each*len(sets), "Machines", usage)
	}
	return err
}

// hugeSet gives the members of one set their Nodes one by one, so that ours hears of each, and then takes the set to 0.
func (b *bench) hugeSet(ctx context.Context) error {
	namespace, err := b.newNamespace(ctx)
	if err != nil {
		return err
	}
	members := make([]*machinev1.Machine, b.Sized(300))
	sets, err := b.addSets(ctx, namespace, 1, int32(len(members)))
	if err != nil {
		return err
	}
	if err := parallel.Each(ctx, 0, len(members), func(ctx context.Context, i int) error {
		members[i] = sim.NewMember(sets[0], memberName(i))
		return b.Client.Create(ctx, members[i])
	}); err != nil {
		return err
	}
	t, err := b.start(ctx, ours, "huge-set", namespace)
	if err != nil {
		return err
	}
	defer t.stop()
	usage, err := report.Spent(t.controller, func() error {
		for _, machine := range members {
			if err := sim.Provision(ctx, b.Client, machine, sim.NewNode(machine.Name)); err != nil {
				return err
			}
		}
		return t.awaitSets(ctx, sets, func(set *machinev1.MachineSet) bool { return int(set.Status.ReadyReplicas) == len(members) })
	})
	if err != nil {
		return err
	}
	b.AddCost("One set, whose Nodes join one by one", len(members), "Nodes", usage)
	usage, err = report.Spent(t.controller, func() error {
		if err := sim.Scale(ctx, b.Client, sets[0], 0); err != nil {
			return err
		}
		return t.awaitSets(ctx, sets, func(set *machinev1.MachineSet) bool { return set.Status.Replicas == 0 })
	})
	if err == nil {
		b.AddCost("The same set, down to 0", len(members), "Machines", usage)
	}
	return err
}
