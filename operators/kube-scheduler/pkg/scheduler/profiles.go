package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
)

const (
	fitPlugin     = "NodeResourcesFit"
	balancePlugin = "NodeResourcesBalancedAllocation"
)

type profile struct {
	SchedulerName string      `json:"schedulerName"`
	Plugins       plugins     `json:"plugins,omitzero"`
	PluginConfig  []fitConfig `json:"pluginConfig,omitempty"`
}

type plugins struct {
	PreScore schedulerv1.PluginSet `json:"preScore,omitzero"`
	Score    schedulerv1.PluginSet `json:"score,omitzero"`
}

type fitConfig struct {
	Name string                           `json:"name"`
	Args schedulerv1.NodeResourcesFitArgs `json:"args"`
}

func renderProfiles(wanted []v1alpha1.Profile) []profile {
	var rendered []profile
	for _, one := range wanted {
		rendered = append(rendered, renderProfile(one))
	}
	// Reordering the list means nothing, so it must not restart the scheduler.
	slices.SortFunc(rendered, func(a, b profile) int { return cmp.Compare(a.SchedulerName, b.SchedulerName) })
	if len(rendered) == 1 && rendered[0].isBuiltIn() {
		return nil
	}
	return rendered
}

// isBuiltIn reports whether this is the profile that a scheduler runs when its file lists none.
func (p profile) isBuiltIn() bool {
	return p.SchedulerName == corev1.DefaultSchedulerName && len(p.Plugins.Score.Disabled) == 0 && len(p.PluginConfig) == 0
}

func renderProfile(wanted v1alpha1.Profile) profile {
	rendered := profile{SchedulerName: wanted.Name}
	switch wanted.Preset {
	case v1alpha1.NoScoring:
		none := schedulerv1.PluginSet{Disabled: []schedulerv1.Plugin{{Name: "*"}}}
		rendered.Plugins = plugins{PreScore: none, Score: none}
	case v1alpha1.HighNodeUtilization:
		rendered.Plugins.Score = schedulerv1.PluginSet{
			Enabled:  []schedulerv1.Plugin{{Name: fitPlugin, Weight: new(int32(5))}},
			Disabled: []schedulerv1.Plugin{{Name: balancePlugin}},
		}
		rendered.PluginConfig = scoreBy(v1alpha1.MostAllocated, cmp.Or(wanted.ScoringStrategy, &v1alpha1.ScoringStrategy{}))
	default:
		if wanted.ScoringStrategy != nil {
			rendered.PluginConfig = scoreBy(v1alpha1.LeastAllocated, wanted.ScoringStrategy)
		}
	}
	return rendered
}

func scoreBy(presetType v1alpha1.ScoringType, wanted *v1alpha1.ScoringStrategy) []fitConfig {
	strategy := &schedulerv1.ScoringStrategy{Type: schedulerv1.ScoringStrategyType(cmp.Or(wanted.Type, presetType))}
	for _, resource := range wanted.Resources {
		strategy.Resources = append(strategy.Resources, schedulerv1.ResourceSpec{Name: resource.Name, Weight: int64(resource.Weight)})
	}
	slices.SortFunc(strategy.Resources, func(a, b schedulerv1.ResourceSpec) int { return cmp.Compare(a.Name, b.Name) })
	if len(wanted.Shape) > 0 {
		var shape []schedulerv1.UtilizationShapePoint
		for _, point := range wanted.Shape {
			shape = append(shape, schedulerv1.UtilizationShapePoint(point))
		}
		// The scheduler exits on points that are out of order.
		slices.SortFunc(shape, func(a, b schedulerv1.UtilizationShapePoint) int { return cmp.Compare(a.Utilization, b.Utilization) })
		strategy.RequestedToCapacityRatio = &schedulerv1.RequestedToCapacityRatioParam{Shape: shape}
	}
	return []fitConfig{{Name: fitPlugin, Args: schedulerv1.NodeResourcesFitArgs{ScoringStrategy: strategy}}}
}
