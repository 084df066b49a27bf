package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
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

	isReady = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_hosted_scheduler_ready",
		Help: "1 while a hosted cluster's HostedScheduler is Ready, else 0.",
	}, []string{controlPlaneLabel})
)

func publishMetrics(namespace string, deployments map[v1alpha1.Mode]*appsv1.Deployment, conditions []metav1.Condition) {
	for _, mode := range []v1alpha1.Mode{v1alpha1.Secondary, v1alpha1.Takeover} {
		if deployment := deployments[mode]; deployment != nil {
			readyPods.WithLabelValues(namespace, string(mode)).Set(float64(deployment.Status.ReadyReplicas))
		} else {
			readyPods.DeleteLabelValues(namespace, string(mode))
		}
	}
	switch {
	case len(conditions) == 0:
		isReady.DeleteLabelValues(namespace)
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady):
		isReady.WithLabelValues(namespace).Set(1)
	default:
		isReady.WithLabelValues(namespace).Set(0)
	}
}
