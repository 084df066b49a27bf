package hcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodeworks-operators/nodeworks/shared/quantity"
)

var overridable = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

// requestOverrides reads the annotations <prefix>/<deployment>.<container>, by container.
// Those of other Deployments are not parsed, so a mistake in one stops nothing here.
func requestOverrides(annotations map[string]string, deployments []string) (map[string]corev1.ResourceList, field.ErrorList) {
	overrides := map[string]corev1.ResourceList{}
	var errs field.ErrorList
	for _, deployment := range deployments {
		for key, value := range annotations {
			container, ok := strings.CutPrefix(key, hyperv1.ResourceRequestOverrideAnnotationPrefix+"/"+deployment+".")
			if !ok {
				continue
			}
			requests, err := parseRequests(value)
			if err != nil {
				errs = append(errs, field.Invalid(annotationsPath.Key(key), value, err.Error()+`; write it like "cpu=100m,memory=200Mi"`))
				continue
			}
			overrides[container] = mergeRequests(overrides[container], requests)
		}
	}
	return overrides, errs
}

func parseRequests(list string) (corev1.ResourceList, error) {
	requests := corev1.ResourceList{}
	for item := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		key, amount, _ := strings.Cut(item, "=")
		name := corev1.ResourceName(strings.TrimSpace(key))
		if !slices.Contains(overridable, name) {
			return nil, fmt.Errorf("%q is not one of %v", name, overridable)
		}
		request, err := quantity.Parse(strings.TrimSpace(amount))
		if err != nil || request.Sign() < 0 {
			return nil, fmt.Errorf("%q is not an amount of %s", amount, name)
		}
		requests[name] = request
	}
	return requests, nil
}

func overrideRequests(containers []corev1.Container, overrides map[string]corev1.ResourceList) {
	for i := range containers {
		if override := overrides[containers[i].Name]; len(override) > 0 {
			containers[i].Resources.Requests = mergeRequests(containers[i].Resources.Requests, override)
		}
	}
}

func mergeRequests(base, override corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	maps.Copy(merged, base)
	maps.Copy(merged, override)
	return merged
}
