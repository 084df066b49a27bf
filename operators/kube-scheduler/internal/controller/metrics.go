package controller

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// The label is not called namespace, which Prometheus would take for the operator's own.
const controlPlaneLabel = "control_plane_namespace"

var (
	readyPods = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_hosted_scheduler_ready_pods",
		Help: "Ready pods of a hosted scheduler. In Takeover, 0 means that the cluster schedules nothing, though HyperShift reports it healthy.",
	}, []string{controlPlaneLabel, "mode"})

	stockReadyPods = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_hosted_scheduler_stock_ready_pods",
		Help: "Ready pods of HyperShift's own scheduler, in a control plane that has one of ours.",
	}, []string{controlPlaneLabel})

	isReady = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "nodeworks_hosted_scheduler_ready",
		Help: "1 while a hosted cluster's HostedScheduler is Ready, else 0.",
	}, []string{controlPlaneLabel})
)

// intended are the reasons for which a HostedScheduler is not ready though nothing is wrong.
var intended = []string{
	v1alpha1.ReasonPaused, v1alpha1.ReasonControlPlaneDeleting, v1alpha1.ReasonWaitingForScaleDown, v1alpha1.ReasonWaitingForHyperShift,
}

// publishMetrics takes the owner's conditions, or nil.
func (p *pass) publishMetrics(conditions []metav1.Condition) {
	p.publishReadyPods()
	problems := map[string][]operator.Problem{}
	for i := range p.duplicates {
		problems[p.duplicates[i].Name] = []operator.Problem{{Condition: v1alpha1.ConditionReady, Reason: v1alpha1.ReasonDuplicate}}
	}
	switch ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); {
	case ready == nil:
		isReady.DeleteLabelValues(p.namespace)
	case ready.Status == metav1.ConditionTrue:
		isReady.WithLabelValues(p.namespace).Set(1)
	default:
		isReady.WithLabelValues(p.namespace).Set(0)
		if !slices.Contains(intended, ready.Reason) {
			problems[p.owner.Name] = []operator.Problem{{Condition: ready.Type, Reason: ready.Reason}}
		}
	}
	operator.Problems{Kind: "HostedScheduler", Namespace: p.namespace}.SetAll(problems)
}

// publishReadyPods says nothing of a control plane that is going, whose schedulers lose their API server.
func (p *pass) publishReadyPods() {
	live := p.inputs != nil && p.inputs.ControlPlane.DeletionTimestamp == nil
	for _, mode := range []v1alpha1.Mode{v1alpha1.Secondary, v1alpha1.Takeover} {
		if deployment := p.deployments[mode]; live && deployment != nil {
			readyPods.WithLabelValues(p.namespace, string(mode)).Set(float64(deployment.Status.ReadyReplicas))
		} else {
			readyPods.DeleteLabelValues(p.namespace, string(mode))
		}
	}
	if live && len(p.deployments) > 0 && p.inputs.Stock != nil {
		stockReadyPods.WithLabelValues(p.namespace).Set(float64(p.inputs.Stock.Status.ReadyReplicas))
	} else {
		stockReadyPods.DeleteLabelValues(p.namespace)
	}
}
