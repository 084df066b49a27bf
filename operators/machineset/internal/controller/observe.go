package controller

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
)

// observe reports what a pass would do, whenever that changes.
func (p *pass) observe(ctx context.Context) {
	exportPlan(p.set.key(), p.plan)
	fields := p.describePlan()
	if report := fmt.Sprint(fields...); report != p.memory.reportedPlan {
		p.memory.reportedPlan = report
		log.FromContext(ctx).Info("Plan (observing only)", fields...)
	}
}

// describePlan returns key-value pairs for the log.
func (p *pass) describePlan() []any {
	if !p.authority.Served() {
		return []any{"leftAlone", "authoritativeAPI is not MachineAPI"}
	}
	if p.invalid != nil {
		return []any{"leftAlone", p.invalid.Error()}
	}
	counts, nextChange := planner.Count(p.set.MachineSet, p.plan.Members, p.nodes, p.clock.Now())
	p.wake(nextChange)
	// Stock acts within milliseconds, so a delete may be over before it is seen here.
	// Who would go next can be compared at leisure.
	order := planner.DeleteOrder(p.set.MachineSet, p.plan.Members, p.nodes)
	return []any{
		"adopt", namesOf(p.plan.Adopt),
		"create", p.plan.Create,
		"delete", describeVictims(p.plan.Delete),
		"firstToGo", describeVictims(order[:min(1, len(order))]),
		"counts", counts,
		"countsInStatus", planner.CountsIn(&p.set.Status),
	}
}

func describeVictims(victims []planner.Victim) []string {
	described := make([]string, len(victims))
	for i, victim := range victims {
		described[i] = fmt.Sprintf("%s (%s)", victim.Machine.Name, victim.Reason)
	}
	return described
}
