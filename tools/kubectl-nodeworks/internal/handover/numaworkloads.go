package handover

import (
	"cmp"
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// workloadsOf returns the exporters' DaemonSets or the scheduler's Deployments, in any namespace.
func (n *numa) workloadsOf(ctx context.Context, resource client.Object) ([]client.Object, error) {
	if _, isScheduler := resource.(*numav1.NUMAResourcesScheduler); isScheduler {
		return presence.Controlled(ctx, n, resource, &appsv1.DeploymentList{})
	}
	return presence.Controlled(ctx, n, resource, &appsv1.DaemonSetList{})
}

func lastWrittenByUs(workload client.Object) bool {
	return objectstate.Adopted(workload, presence.FieldManager, presence.StockFieldManager)
}

// readUndegraded returns a resource and its conditions, or what keeps whichever operator leads from serving it.
func (n *numa) readUndegraded(ctx context.Context, like client.Object) (client.Object, []metav1.Condition, error) {
	resource, err := read(ctx, n.cluster, like)
	if err != nil {
		return nil, nil, err
	}
	var conditions []metav1.Condition
	switch typed := resource.(type) {
	case *numav1.NUMAResourcesOperator:
		conditions = typed.Status.Conditions
	case *numav1.NUMAResourcesScheduler:
		conditions = typed.Status.Conditions
	default:
		return nil, nil, stuckf("%s is gone", n.describe(like))
	}
	if degraded := meta.FindStatusCondition(conditions, numav1.ConditionDegraded); degraded != nil && degraded.Status == metav1.ConditionTrue {
		return nil, nil, pendingf("%s is Degraded: %s", n.describe(like), degraded.Message)
	}
	return resource, conditions, nil
}

// adoptedByUs looks at the workloads too, since stock leaves a status that says Available.
func (n *numa) adoptedByUs(like client.Object) func(context.Context) error {
	return func(ctx context.Context) error {
		resource, conditions, readErr := n.readUndegraded(ctx, like)
		workloads, listErr := n.workloadsOf(ctx, like)
		if err := cmp.Or(readErr, listErr); err != nil {
			return err
		}
		for _, workload := range workloads {
			if !lastWrittenByUs(workload) {
				return pendingf("our operator has yet to adopt %s", n.describe(workload))
			}
			if err := n.checkRollout(workload); err != nil {
				return err
			}
		}
		return n.checkCondition(resource, conditions, numav1.ConditionAvailable)
	}
}

// planStockWorkloads waits until stock runs everything. Whatever runs outside its namespace, it starts anew and leaves
// to our operator to withdraw; the plan does that too, since ours may be gone.
func (n *numa) planStockWorkloads(ctx context.Context, p *plan, stockNamespace string) error {
	// The scheduler goes first: one in another namespace has another Lease.
	for _, resource := range slices.Backward(n.resources()) {
		workloads, err := n.workloadsOf(ctx, resource)
		if err != nil {
			return err
		}
		s := waiting("Wait until stock runs the workloads of "+n.describe(resource), func(ctx context.Context) error {
			return n.checkRunByStock(ctx, resource, stockNamespace)
		})
		if _, isScheduler := resource.(*numav1.NUMAResourcesScheduler); isScheduler {
			s = s.warn(schedulerRestartsWarning)
		}
		if slices.ContainsFunc(workloads, func(workload client.Object) bool { return workload.GetNamespace() != stockNamespace }) {
			s.summary += ", and delete each of ours once stock has its like in namespace " + stockNamespace
			s.repeats, s.change = true, func(ctx context.Context) error { return n.withdraw(ctx, resource, stockNamespace) }
		}
		p.add(s)
	}
	return nil
}

func (n *numa) checkRunByStock(ctx context.Context, resource client.Object, stockNamespace string) error {
	workloads, err := n.workloadsOf(ctx, resource)
	for _, workload := range workloads {
		if workload.GetNamespace() != stockNamespace || lastWrittenByUs(workload) {
			_, _, degraded := n.readUndegraded(ctx, resource)
			return cmp.Or(degraded, pendingf("stock has yet to take the place of %s", n.describe(workload)))
		}
		if err := n.checkRollout(workload); err != nil {
			return err
		}
	}
	return err
}

func (n *numa) withdraw(ctx context.Context, resource client.Object, stockNamespace string) error {
	workloads, err := n.workloadsOf(ctx, resource)
	for _, workload := range presence.Superseded(workloads, stockNamespace) {
		err = errors.Join(err, n.remove(ctx, workload))
	}
	return err
}
