package v1

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodeworks-operators/nodeworks/shared/enum"
)

// Validate applies the CRD's enumerations to a spec that no API server has seen, such as one in a file.
func (s *NUMAResourcesOperatorSpec) Validate() error {
	path := field.NewPath("spec")
	errs := s.LogLevel.validate(path)
	for i, group := range s.NodeGroups {
		at, config := path.Child("nodeGroups").Index(i).Child("config"), cmp.Or(group.Config, &NodeGroupConfig{})
		errs = append(errs, slices.Concat(
			enum.Check(at.Child("podsFingerprinting"), config.PodsFingerprinting, PodsFingerprintingDisabled, PodsFingerprintingEnabled, PodsFingerprintingExclusive),
			enum.Check(at.Child("infoRefreshMode"), config.InfoRefreshMode, InfoRefreshPeriodic, InfoRefreshEvents, InfoRefreshPeriodicAndEvents),
			enum.Check(at.Child("infoRefreshPause"), config.InfoRefreshPause, Disabled, Enabled),
		)...)
	}
	return errs.ToAggregate()
}

// Validate is as for a NUMAResourcesOperatorSpec.
func (s *NUMAResourcesSchedulerSpec) Validate() error {
	path := field.NewPath("spec")
	return slices.Concat(
		s.LogLevel.validate(path),
		enum.Check(path.Child("cacheResyncDebug"), s.CacheResyncDebug, CacheResyncDebugDisabled, CacheResyncDebugDumpJSONFile),
		enum.Check(path.Child("schedulerInformer"), s.SchedulerInformer, SchedulerInformerShared, SchedulerInformerDedicated),
		enum.Check(path.Child("cacheResyncDetection"), s.CacheResyncDetection, CacheResyncDetectionRelaxed, CacheResyncDetectionAggressive),
		enum.Check(path.Child("scoringStrategy", "type"), cmp.Or(s.ScoringStrategy, &ScoringStrategy{}).Type, LeastAllocated, MostAllocated, BalancedAllocation),
		enum.Check(path.Child("preemptionMode"), s.PreemptionMode, Disabled, Enabled),
	).ToAggregate()
}

func (l LogLevel) validate(spec *field.Path) field.ErrorList {
	return enum.Check(spec.Child("logLevel"), l, LogLevelNormal, LogLevelDebug, LogLevelTrace, LogLevelTraceAll)
}
