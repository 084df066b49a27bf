package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
)

// The label is not called namespace, which Prometheus would take for the operator's own.
const controlPlaneLabel = "control_plane_namespace"

var (
	serving = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_karpenter_serving",
		Help: "1 for a hosted cluster that is served, 0 for one that is to be but has not been reached yet.",
	}, []string{controlPlaneLabel})

	classConditions = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_karpenter_class_condition",
		Help: "1 while a class's Ready, ConfigPublished or SafeToHandBack is True, else 0.",
	}, []string{controlPlaneLabel, "class", "condition"})

	pendingCSRs = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_karpenter_pending_csrs",
		Help: "Undecided CSRs of kubelets, whether of Karpenter's nodes or not.",
	}, []string{controlPlaneLabel})

	approvedCSRs = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "nodeworks_karpenter_approved_csrs_total",
		Help: "CSRs that the operator has approved.",
	}, []string{controlPlaneLabel})

	ec2Lookups = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "nodeworks_karpenter_ec2_lookups_total",
		Help: "Batches of instances that EC2 was asked about, by outcome: ok or error.",
	}, []string{controlPlaneLabel, "outcome"})
)

func outcome(err error) string {
	if err != nil {
		return "error"
	}
	return "ok"
}

func publishClassMetrics(namespace string, class *v1.OpenshiftEC2NodeClass) {
	for _, condition := range []string{v1.ConditionReady, v1.ConditionConfigPublished, v1.ConditionSafeToHandBack} {
		value := 0.0
		if meta.IsStatusConditionTrue(class.Status.Conditions, condition) {
			value = 1
		}
		classConditions.WithLabelValues(namespace, class.Name, condition).Set(value)
	}
}

func forgetClassMetrics(namespace, class string) {
	classConditions.DeletePartialMatch(prometheus.Labels{controlPlaneLabel: namespace, "class": class})
}

func forgetMetrics(namespace string) {
	for _, vector := range []*prometheus.MetricVec{serving.MetricVec, classConditions.MetricVec, pendingCSRs.MetricVec, approvedCSRs.MetricVec, ec2Lookups.MetricVec} {
		vector.DeletePartialMatch(prometheus.Labels{controlPlaneLabel: namespace})
	}
}
