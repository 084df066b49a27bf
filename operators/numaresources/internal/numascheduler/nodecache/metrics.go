package nodecache

import (
	"maps"
	"slices"
	"time"

	"k8s.io/component-base/metrics"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
)

var (
	nodesDesc = metrics.NewDesc("numa_scheduler_nodes",
		"Nodes by their topology data: full; limited, which lacks the extra attributes or the kubelet's options, "+
			"so that some pods that would fit are rejected; stale; invalid; or missing.",
		[]string{"topology"}, nil, metrics.ALPHA, "")
	reservationsDesc = metrics.NewDesc("numa_scheduler_reservations",
		"Pods that count against a node whose topology does not show them yet.", nil, nil, metrics.ALPHA, "")
)

type collector struct {
	metrics.BaseStableCollector
	cache *Cache
}

// Collector returns the cache's metrics.
func (c *Cache) Collector() metrics.StableCollector { return &collector{cache: c} }

func (*collector) DescribeWithStability(descs chan<- *metrics.Desc) {
	descs <- nodesDesc
	descs <- reservationsDesc
}

func (c *collector) CollectWithStability(out chan<- metrics.Metric) {
	c.cache.nodesMu.RLock()
	nodes := slices.Collect(maps.Values(c.cache.nodes))
	c.cache.nodesMu.RUnlock()

	counts := map[ledger.Trust]int{ledger.TrustFull: 0, ledger.TrustLimited: 0, ledger.TrustStale: 0, ledger.TrustInvalid: 0, ledger.TrustMissing: 0}
	var reservations int
	for _, n := range nodes {
		n.mu.Lock()
		counts[n.ledger.Trust(n.leases, time.Now())]++
		reservations += len(n.ledger.Unreported())
		n.mu.Unlock()
	}
	for label, count := range counts {
		out <- metrics.NewLazyConstMetric(nodesDesc, metrics.GaugeValue, float64(count), string(label))
	}
	out <- metrics.NewLazyConstMetric(reservationsDesc, metrics.GaugeValue, float64(reservations))
}
