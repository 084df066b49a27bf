package controller

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
)

const (
	actionAdopt  = "adopt"
	actionCreate = "create"
	actionDelete = "delete"
)

// Replica counts are not here: machine-api-operator exports them, whoever scales.
var (
	machineWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "nodeworks_machineset_machine_writes_total",
		Help: "Requests to adopt, create or delete a Machine. result is success, conflict or error.",
	}, []string{"action", "result"})

	plannedWrites = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_machineset_planned_writes",
		Help: "Under --observe-only, how many Machines would now be adopted, created or deleted for a set.",
	}, []string{"namespace", "name", "action"})
)

func countWrites(action string, errs []error) {
	for _, err := range errs {
		result := "success"
		if errors.Is(err, errPlanAgain) {
			result = "conflict"
		} else if err != nil {
			result = "error"
		}
		machineWrites.WithLabelValues(action, result).Inc()
	}
}

func exportPlan(set types.NamespacedName, plan planner.Plan) {
	for action, count := range map[string]int{actionAdopt: len(plan.Adopt), actionCreate: plan.Create, actionDelete: len(plan.Delete)} {
		plannedWrites.WithLabelValues(set.Namespace, set.Name, action).Set(float64(count))
	}
}

func forgetPlan(set types.NamespacedName) {
	for _, action := range []string{actionAdopt, actionCreate, actionDelete} {
		plannedWrites.DeleteLabelValues(set.Namespace, set.Name, action)
	}
}
