package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
)

// The label is not called namespace, which Prometheus would take for the operator's own.
const controlPlaneLabel = "control_plane_namespace"

var (
	readyPods = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_hosted_scheduler_ready_pods",
		Help: "Ready pods of a hosted scheduler. In Takeover, 0 means that the cluster schedules nothing, though HyperShift reports it healthy.",
	}, []string{controlPlaneLabel, "mode"})

	conditionHolds = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_hosted_scheduler_condition",
		Help: "1 while a condition of a hosted cluster's HostedScheduler is True, else 0.",
	}, []string{controlPlaneLabel, "type"})
)

func publishMetrics(namespace string, deployments map[v1alpha1.Mode]*appsv1.Deployment, conditions []metav1.Condition) {
	for _, mode := range []v1alpha1.Mode{v1alpha1.Secondary, v1alpha1.Takeover} {
		if deployment := deployments[mode]; deployment != nil {
			readyPods.WithLabelValues(namespace, string(mode)).Set(float64(deployment.Status.ReadyReplicas))
		} else {
			readyPods.DeleteLabelValues(namespace, string(mode))
		}
	}
	if len(conditions) == 0 {
		for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionApplied, v1alpha1.ConditionAvailable, v1alpha1.ConditionHandingOver} {
			conditionHolds.DeleteLabelValues(namespace, kind)
		}
	}
	for _, c := range conditions {
		value := 0.0
		if c.Status == metav1.ConditionTrue {
			value = 1
		}
		conditionHolds.WithLabelValues(namespace, c.Type).Set(value)
	}
}
