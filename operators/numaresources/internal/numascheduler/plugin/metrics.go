package plugin

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/numascheduler/nodecache"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
)

var rejections = metrics.NewCounterVec(&metrics.CounterOpts{
	Name: "numa_scheduler_rejections_total",
	Help: "Times that a node turned a pod away, by verdict: the kubelet would refuse it, or that could not be ruled out.",
}, []string{"verdict"})

// registerMetrics starts the counters at 0, or a rate would miss their first steps.
func registerMetrics(cache *nodecache.Cache) {
	legacyregistry.MustRegister(rejections)
	legacyregistry.CustomMustRegister(cache.Collector())
	for _, verdict := range []admission.Verdict{admission.Refused, admission.Uncertain, admission.Harmful} {
		rejections.WithLabelValues(string(verdict))
	}
}
