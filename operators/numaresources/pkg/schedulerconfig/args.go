// Package schedulerconfig describes how numa-scheduler is configured, and which clusters it can serve.
// Its plugin has the name and the arguments of the stock one, so either runs on the same configuration.
package schedulerconfig

import (
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/nodeworks-operators/nodeworks/shared/enum"
)

const (
	// PluginName is the plugin's name in a scheduler profile. Enable it under multiPoint.
	PluginName = "NodeResourceTopologyMatch"
	// ArgsKind is the kind of Args, in kubescheduler.config.k8s.io/v1.
	ArgsKind = PluginName + "Args"
)

// Args are the plugin's arguments.
type Args struct {
	metav1.TypeMeta `json:",inline"`

	ScoringStrategy *ScoringStrategy `json:"scoringStrategy,omitempty"`
	// CacheResyncPeriodSeconds is how long an exporter may take to show a change. Reservations are
	// kept whatever its value; unset or 0 means 5.
	CacheResyncPeriodSeconds *int64 `json:"cacheResyncPeriodSeconds,omitempty"`
	// DiscardReservedNodes and Cache tune the stock plugin's cache. They are accepted and change nothing.
	DiscardReservedNodes bool   `json:"discardReservedNodes,omitempty"`
	Cache                *Cache `json:"cache,omitempty"`
	// PreemptionMode defaults to PreemptionDisabled.
	PreemptionMode PreemptionMode `json:"preemptionMode,omitempty"`
}

// ScoringStrategy ranks the nodes that a pod fits.
type ScoringStrategy struct {
	// Type defaults to LeastAllocated.
	Type ScoringType `json:"type,omitempty"`
	// Resources weighs resources against each other. A weight that is missing or below 1 is 1.
	Resources []configv1.ResourceSpec `json:"resources,omitempty"`
}

// ScoringType names a scoring strategy.
type ScoringType string

// The scoring strategies.
const (
	LeastAllocated     ScoringType = "LeastAllocated"
	MostAllocated      ScoringType = "MostAllocated"
	BalancedAllocation ScoringType = "BalancedAllocation"
	LeastNUMANodes     ScoringType = "LeastNUMANodes"
)

// PreemptionMode says whether pods may be evicted to free a zone.
type PreemptionMode string

// The preemption modes.
const (
	PreemptionDisabled PreemptionMode = "Disabled"
	PreemptionEnabled  PreemptionMode = "Enabled"
)

// Cache holds the settings of the stock plugin's cache.
type Cache struct {
	// ForeignPodsDetect is None, All or OnlyExclusiveResources.
	ForeignPodsDetect string `json:"foreignPodsDetect,omitempty"`
	// ResyncMethod is Autodetect, All or OnlyExclusiveResources.
	ResyncMethod string `json:"resyncMethod,omitempty"`
	// InformerMode is Shared or Dedicated.
	InformerMode string `json:"informerMode,omitempty"`
	// ResyncScope is All or OnlyResources.
	ResyncScope string `json:"resyncScope,omitempty"`
}

// Validate names each field that the plugin cannot use.
func (a *Args) Validate() error {
	errs := enum.Check(field.NewPath("preemptionMode"), a.PreemptionMode, PreemptionDisabled, PreemptionEnabled)
	if a.ScoringStrategy != nil {
		errs = append(errs, enum.Check(field.NewPath("scoringStrategy", "type"), a.ScoringStrategy.Type, LeastAllocated, MostAllocated, BalancedAllocation, LeastNUMANodes)...)
	}
	if seconds := a.CacheResyncPeriodSeconds; seconds != nil && (*seconds < 0 || *seconds > int64(math.MaxInt64/time.Second)) {
		errs = append(errs, field.Invalid(field.NewPath("cacheResyncPeriodSeconds"), *seconds, "must not be negative, or above 292 years"))
	}
	return errs.ToAggregate()
}
