package controller

import (
	"errors"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/health"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

const (
	actionAdopt  = "adopt"
	actionCreate = "create"
	actionDelete = "delete"

	resultSuccess  = "success"
	resultConflict = "conflict"
	resultError    = "error"
)

var actions = []string{actionAdopt, actionCreate, actionDelete}

// Replica counts are not here: machine-api-operator exports them, whoever scales.
var (
	machineWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "nodeworks_machineset_machine_writes_total",
		Help: "Requests to adopt, create or delete a Machine. result is success, conflict or error.",
	}, []string{"action", "result"})

	plannedWrites = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_machineset_planned_writes",
		Help: "Under --observe-only, how many Machines would now be adopted, created or deleted for a set.",
	}, []string{"object_namespace", "name", "action"})
)

// The counters start at 0, or a rate would miss the first scale-up.
func init() {
	for _, action := range actions {
		for _, result := range []string{resultSuccess, resultConflict, resultError} {
			machineWrites.WithLabelValues(action, result)
		}
	}
}

func countWrites(action string, errs []error) {
	for _, err := range errs {
		result := resultSuccess
		if errors.Is(err, errPlanAgain) {
			result = resultConflict
		} else if err != nil {
			result = resultError
		}
		machineWrites.WithLabelValues(action, result).Inc()
	}
}

func exportPlan(set types.NamespacedName, plan planner.Plan) {
	for action, count := range map[string]int{actionAdopt: len(plan.Adopt), actionCreate: plan.Create, actionDelete: len(plan.Delete)} {
		plannedWrites.WithLabelValues(set.Namespace, set.Name, action).Set(float64(count))
	}
}

func publishProblems(set types.NamespacedName, conditions []machinev1.Condition) {
	var problems []operator.Problem
	for _, kind := range health.Conditions() {
		if i := slices.IndexFunc(conditions, func(c machinev1.Condition) bool { return c.Type == kind }); i >= 0 {
			problems = append(problems, operator.Problem{Condition: string(kind), Reason: conditions[i].Reason})
		}
	}
	operator.Problems{Kind: setKind.Kind, Namespace: set.Namespace}.Set(set.Name, problems...)
}

func forgetMetrics(set types.NamespacedName) {
	publishProblems(set, nil)
	for _, action := range actions {
		plannedWrites.DeleteLabelValues(set.Namespace, set.Name, action)
	}
}
