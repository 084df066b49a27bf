package v1alpha1

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodeworks-operators/nodeworks/shared/enum"
)

var (
	imagePattern    = regexp.MustCompile(`^[A-Za-z0-9._:/@-]*$`)
	resourcePattern = regexp.MustCompile(`^(cpu|memory|ephemeral-storage|hugepages-[0-9A-Za-z]+|[a-z0-9.-]+/[A-Za-z0-9._-]+)$`)
)

// Validate applies the CRD's rules to a spec that no API server has seen, such as one in a file.
func (s *HostedSchedulerSpec) Validate() error {
	path := field.NewPath("spec")
	errs := slices.Concat(
		enum.Check(path.Child("mode"), s.Mode, Secondary, Takeover),
		within(path.Child("clientConnection", "qps"), s.ClientConnection.QPS, 1, 100_000),
		within(path.Child("clientConnection", "burst"), s.ClientConnection.Burst, 1, 200_000),
		within(path.Child("logLevel"), s.LogLevel, 0, 10),
		within(path.Child("replicas"), s.Replicas, 1, 5),
		keyedList(path.Child("profiles"), s.Profiles, 32, func(p Profile) string { return p.Name }),
	)
	if len(s.Image) > 512 || !imagePattern.MatchString(s.Image) {
		errs = append(errs, field.Invalid(path.Child("image"), s.Image, "must be an image reference of at most 512 characters"))
	}
	for i, profile := range s.Profiles {
		errs = append(errs, profile.validate(path.Child("profiles").Index(i), s.Mode)...)
	}
	return errs.ToAggregate()
}

func (p Profile) validate(path *field.Path, mode Mode) field.ErrorList {
	errs := enum.Check(path.Child("preset"), p.Preset, LowNodeUtilization, HighNodeUtilization, NoScoring)
	if len(p.Name) > 63 || len(validation.IsDNS1123Subdomain(p.Name)) > 0 {
		errs = append(errs, field.Invalid(path.Child("name"), p.Name, "must be a lower-case DNS name of at most 63 characters"))
	}
	if p.Name == corev1.DefaultSchedulerName && mode != Takeover {
		errs = append(errs, field.Forbidden(path.Child("name"), "only mode Takeover may serve default-scheduler; rename or remove that profile"))
	}
	if p.ScoringStrategy == nil {
		return errs
	}
	if p.Preset == NoScoring {
		errs = append(errs, field.Forbidden(path.Child("scoringStrategy"), "preset NoScoring takes no scoringStrategy"))
	}
	return append(errs, p.ScoringStrategy.validate(path.Child("scoringStrategy"))...)
}

func (s *ScoringStrategy) validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		enum.Check(path.Child("type"), s.Type, LeastAllocated, MostAllocated, RequestedToCapacityRatio),
		keyedList(path.Child("resources"), s.Resources, 32, func(r ResourceWeight) string { return r.Name }),
		keyedList(path.Child("shape"), s.Shape, 101, func(p ShapePoint) int32 { return p.Utilization }),
	)
	if (len(s.Shape) > 0) != (s.Type == RequestedToCapacityRatio) {
		errs = append(errs, field.Forbidden(path.Child("shape"), "shape goes with type RequestedToCapacityRatio: set both or neither"))
	}
	for i, resource := range s.Resources {
		at := path.Child("resources").Index(i)
		if len(resource.Name) > 317 || !resourcePattern.MatchString(resource.Name) {
			errs = append(errs, field.Invalid(at.Child("name"), resource.Name, "must be cpu, memory, ephemeral-storage, hugepages-<size> or <domain>/<name>"))
		}
		errs = append(errs, within(at.Child("weight"), &resource.Weight, 1, 100)...)
	}
	for i, point := range s.Shape {
		at := path.Child("shape").Index(i)
		errs = append(errs, within(at.Child("utilization"), &point.Utilization, 0, 100)...)
		errs = append(errs, within(at.Child("score"), &point.Score, 0, 10)...)
	}
	return errs
}

func within(path *field.Path, value *int32, low, high int32) field.ErrorList {
	if value == nil || low <= *value && *value <= high {
		return nil
	}
	return field.ErrorList{field.Invalid(path, *value, fmt.Sprintf("must be from %d to %d", low, high))}
}

func keyedList[T any, K comparable](path *field.Path, items []T, limit int, key func(T) K) field.ErrorList {
	if len(items) > limit {
		return field.ErrorList{field.TooMany(path, len(items), limit)}
	}
	var errs field.ErrorList
	seen := map[K]bool{}
	for i, item := range items {
		if seen[key(item)] {
			errs = append(errs, field.Duplicate(path.Index(i), key(item)))
		}
		seen[key(item)] = true
	}
	return errs
}
