package status

import (
	schedulerv1 "github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
)

func (e *examination) checkHostedSchedulers() {
	for i := range e.schedulers.Items {
		scheduler := &e.schedulers.Items[i]
		object, status := objectOf("HostedScheduler", scheduler), &scheduler.Status
		if status.ObservedGeneration < scheduler.Generation {
			e.fault(notObserved(object, status.ObservedGeneration, scheduler.Generation))
			continue
		}
		for _, condition := range unmet(status.Conditions, schedulerv1.ConditionReady) {
			e.fault(fromCondition(object, condition, schedulerv1.Fix))
		}
		for _, ignored := range status.IgnoredInputs {
			e.notice(Finding{Object: object, Reason: reasonInputIgnored, Message: ignored.Field + ": " + ignored.Reason})
		}
	}
}
