package plugin

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
)

// PreScore skips pods that are not Guaranteed: every node is as good for them.
func (p *Plugin) PreScore(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, _ []fwk.NodeInfo) *fwk.Status {
	c, failed := p.cycle(ctx, state, pod)
	if failed == nil && !c.Asks.Guaranteed() {
		return fwk.NewStatus(fwk.Skip)
	}
	return failed
}

// Score rates a node by the room in its zones, reservations included. A node with no usable topology gets 0.
func (p *Plugin) Score(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	c, failed := p.cycle(ctx, state, pod)
	if failed != nil {
		return 0, failed
	}
	if !c.Asks.Guaranteed() {
		return admission.MaxScore, nil
	}
	switch name := node.Node().Name; {
	case p.scorer.strategy != schedulerconfig.LeastNUMANodes:
		return p.cache.Score(name, c.Asks, &p.scorer), nil
	case p.cache.Model(name) == nil:
		return 0, nil
	default:
		return narrowness(p.cache.Ask(name, c.Request, ledger.WhatIf{}).Placements), nil
	}
}

// ScoreExtensions implements fwk.ScorePlugin.
func (*Plugin) ScoreExtensions() fwk.ScoreExtensions { return nil }

type scorer struct {
	strategy schedulerconfig.ScoringType
	weights  map[corev1.ResourceName]float64
}

func newScorer(strategy *schedulerconfig.ScoringStrategy) scorer {
	s := scorer{weights: map[corev1.ResourceName]float64{}}
	if strategy != nil {
		s.strategy = strategy.Type
		for _, r := range strategy.Resources {
			s.weights[corev1.ResourceName(r.Name)] = float64(r.Weight)
		}
	}
	return s
}

// Rate scores one zone.
func (s scorer) Rate(demands []admission.Demand) int64 {
	if s.strategy == schedulerconfig.BalancedAllocation {
		return balance(demands)
	}
	var sum, weights float64
	for _, d := range demands {
		weight := max(1, s.weights[d.Resource])
		weights += weight
		if d.Free == 0 || d.Requested > d.Free {
			continue
		}
		part := d.Free - d.Requested
		if s.strategy == schedulerconfig.MostAllocated {
			part = d.Requested
		}
		sum += weight * admission.MaxScore * float64(part) / float64(d.Free)
	}
	return int64(sum / weights)
}

// balance is highest when the container takes the same part of what is free of each resource.
func balance(demands []admission.Demand) int64 {
	var sum, squares float64
	for _, d := range demands {
		if d.Requested > d.Free {
			return 0
		}
		part := float64(d.Requested) / float64(max(1, d.Free))
		sum, squares = sum+part, squares+part*part
	}
	n := float64(len(demands))
	sampleVariance := max(0, squares-sum*sum/n) / max(1, n-1)
	return int64(admission.MaxScore * (1 - sampleVariance))
}

// narrowness is highest when no container spans zones.
func narrowness(placements []admission.Placement) int64 {
	widest := 1
	for _, placed := range placements {
		widest = max(widest, placed.Zones().Len())
	}
	return admission.MaxScore / int64(widest)
}
