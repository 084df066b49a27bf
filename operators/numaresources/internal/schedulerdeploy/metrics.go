package schedulerdeploy

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// readyPods is a vector so that it can be absent.
var readyPods = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "nodeworks_numa_scheduler_ready_pods",
	Help: "Ready pods of the NUMA scheduler, while it is meant to have any.",
}, nil)

func publishMetrics(name string, conditions []metav1.Condition, running *appsv1.Deployment) {
	operator.Problems{Kind: "NUMAResourcesScheduler"}.Set(name, operand.Problems(conditions)...)
	switch {
	case name != numav1.SchedulerName:
	case running == nil || ptr.Deref(running.Spec.Replicas, 1) == 0:
		readyPods.Reset()
	default:
		readyPods.WithLabelValues().Set(float64(running.Status.ReadyReplicas))
	}
}

func forgetMetrics(name string) { publishMetrics(name, nil, nil) }
