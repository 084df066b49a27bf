package controller

import (
	"slices"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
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

	blockedCSRs = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_karpenter_blocked_csrs",
		Help: "Pending CSRs that fail a check, or whose approval the API server refuses.",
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

const (
	outcomeOK    = "ok"
	outcomeError = "error"
)

func outcome(err error) string {
	if err != nil {
		return outcomeError
	}
	return outcomeOK
}

// startMetrics starts the counters too, or a rate would miss their first steps.
func startMetrics(namespace string) {
	serving.WithLabelValues(namespace).Set(0)
	approvedCSRs.WithLabelValues(namespace)
	ec2Lookups.WithLabelValues(namespace, outcomeOK)
	ec2Lookups.WithLabelValues(namespace, outcomeError)
}

func classProblems(namespace string) operator.Problems {
	return operator.Problems{Kind: "OpenshiftEC2NodeClass", Namespace: namespace}
}

func componentProblems(namespace string) operator.Problems {
	return operator.Problems{Kind: "ControlPlaneComponent", Namespace: namespace}
}

// intended are the reasons for which a condition is not true though nothing is wrong.
var intended = []string{v1.ReasonPaused, v1.ReasonUpgradeInProgress}

// unmet returns those of the named conditions that are there and not true.
func unmet(conditions []metav1.Condition, kinds ...string) []operator.Problem {
	var problems []operator.Problem
	for _, kind := range kinds {
		if c := meta.FindStatusCondition(conditions, kind); c != nil && c.Status != metav1.ConditionTrue && !slices.Contains(intended, c.Reason) {
			problems = append(problems, operator.Problem{Condition: kind, Reason: c.Reason})
		}
	}
	return problems
}

func publishComponentMetrics(namespace string, conditions []metav1.Condition) {
	componentProblems(namespace).Set(karpenter.ComponentName, unmet(conditions,
		string(hyperv1.ControlPlaneComponentAvailable), string(hyperv1.ControlPlaneComponentRolloutComplete), karpenter.ConditionNodesRemoved)...)
}

func publishClassMetrics(namespace string, class *v1.OpenshiftEC2NodeClass) {
	for _, condition := range []string{v1.ConditionReady, v1.ConditionConfigPublished, v1.ConditionSafeToHandBack} {
		value := 0.0
		if meta.IsStatusConditionTrue(class.Status.Conditions, condition) {
			value = 1
		}
		classConditions.WithLabelValues(namespace, class.Name, condition).Set(value)
	}
	// Where both are unmet, Ready repeats the other.
	problems := unmet(class.Status.Conditions, v1.ConditionConfigPublished, v1.ConditionReady)
	classProblems(namespace).Set(class.Name, problems[:min(1, len(problems))]...)
}

func forgetClassMetrics(namespace, class string) {
	classConditions.DeletePartialMatch(prometheus.Labels{controlPlaneLabel: namespace, "class": class})
	classProblems(namespace).Set(class)
}

func forgetMetrics(namespace string) {
	classProblems(namespace).SetAll(nil)
	componentProblems(namespace).SetAll(nil)
	for _, vector := range []*prometheus.MetricVec{
		serving.MetricVec, classConditions.MetricVec, pendingCSRs.MetricVec, blockedCSRs.MetricVec, approvedCSRs.MetricVec, ec2Lookups.MetricVec,
	} {
		vector.DeletePartialMatch(prometheus.Labels{controlPlaneLabel: namespace})
	}
}
