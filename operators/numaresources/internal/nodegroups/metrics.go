package nodegroups

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

var unusableNodes = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "nodeworks_numa_unusable_nodes",
	Help: "Nodes of the node groups whose topology gives the scheduler nothing to work with.",
}, []string{"reason"})

// publishMetrics takes a nil survey if there is none, and then says nothing of the nodes.
func publishMetrics(name string, conditions []metav1.Condition, found *survey) {
	operator.Problems{Kind: "NUMAResourcesOperator"}.Set(name, operand.Problems(conditions)...)
	if name != numav1.OperatorName {
		return
	}
	nodes := map[string][]operator.Problem{}
	for _, remedy := range remedies {
		if found == nil {
			unusableNodes.DeleteLabelValues(remedy.reason)
			continue
		}
		unusableNodes.WithLabelValues(remedy.reason).Set(float64(len(found.unusable[remedy.reason])))
		for _, node := range found.unusable[remedy.reason] {
			nodes[node] = []operator.Problem{{Condition: numav1.ConditionNodeTopologyUsable, Reason: remedy.reason}}
		}
	}
	operator.Problems{Kind: "Node"}.SetAll(nodes)
}

func forgetMetrics(name string) { publishMetrics(name, nil, nil) }
