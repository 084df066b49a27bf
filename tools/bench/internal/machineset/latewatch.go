package machineset

import (
	"context"
	"errors"
	"fmt"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const watchLag = time.Second

// lateWatch shows what each controller does when its Machine watch is late. That work has one size.
func (b *bench) lateWatch(ctx context.Context) error {
	if b.Size != 1 {
		return nil
	}
	for _, row := range []struct {
		title, right string
		outcome      func(context.Context, *trial, *machinev1.MachineSet) (string, error)
	}{
		{"Watch 1 s late; 0 to 5, third create refused", "makes 5", refuseThirdCreate},
		{"Watch 1 s late; a mark, then 3 to 2", "deletes the marked one", markThenScaleDown},
	} {
		outcomes := map[string]string{}
		for _, who := range b.contenders() {
			var err error
			if outcomes[who.name], err = onFreshSets(ctx, b, who, "late", 1, func(t *trial, sets []*machinev1.MachineSet) (string, error) {
				t.proxy.DelayWatches("machines", watchLag)
				return row.outcome(ctx, t, sets[0])
			}); err != nil {
				return fmt.Errorf("%s: %w", who.name, err)
			}
		}
		mine := outcomes[ours.name]
		b.Add(report.Row{Work: row.title, Peer: outcomes[stock.name], Ours: mine, Target: row.right, Missed: mine != row.right})
	}
	return nil
}

// settleAt scales the set, and returns once the controller has had time to hear of all that it did.
func (t *trial) settleAt(ctx context.Context, set *machinev1.MachineSet, replicas int32) error {
	if err := sim.Scale(ctx, t.Client, set, replicas); err != nil {
		return err
	}
	time.Sleep(3 * watchLag)
	return t.awaitSets(ctx, []*machinev1.MachineSet{set}, func(set *machinev1.MachineSet) bool { return set.Status.Replicas == replicas })
}

func refuseThirdCreate(ctx context.Context, t *trial, set *machinev1.MachineSet) (string, error) {
	t.proxy.Inject(creates.Nth(3), faultproxy.Refuse(apierrors.NewForbidden(machinev1.Resource("machines"), "", errors.New("exceeded quota"))))
	err := t.settleAt(ctx, set, 5)
	return fmt.Sprintf("makes %d", t.made()), err
}

func markThenScaleDown(ctx context.Context, t *trial, set *machinev1.MachineSet) (string, error) {
	var machines machinev1.MachineList
	if err := t.settleAt(ctx, set, 3); err != nil {
		return "", err
	}
	if err := t.Client.List(ctx, &machines, client.InNamespace(t.namespace)); err != nil {
		return "", err
	}
	marked := &machines.Items[1] // not the first or last by name, which either might pick unmarked
	if err := errors.Join(sim.Mark(ctx, t.Client, marked), t.settleAt(ctx, set, 2)); err != nil {
		return "", err
	}
	for _, request := range t.proxy.Requests(faultproxy.On("delete", "machines")) {
		if request.Name != marked.Name {
			return "deletes another", nil
		}
	}
	return "deletes the marked one", nil
}
