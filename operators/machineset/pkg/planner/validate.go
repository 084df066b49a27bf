package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxReplicas is four times the largest cluster that Kubernetes supports. More is a typing error.
const MaxReplicas = 20_000

var deletePolicies = []machinev1.MachineSetDeletePolicy{
	machinev1.RandomMachineSetDeletePolicy, machinev1.NewestMachineSetDeletePolicy, machinev1.OldestMachineSetDeletePolicy,
}

// Validate returns the set's selector, or an error that names each field that keeps the set from being served.
func Validate(set *machinev1.MachineSet) (labels.Selector, error) {
	spec := field.NewPath("spec")
	selector, errs := ParseSelector(&set.Spec.Selector)
	if len(errs) == 0 && !selector.Matches(labels.Set(set.Spec.Template.Labels)) {
		errs = append(errs, field.Invalid(spec.Child("template", "metadata", "labels"),
			labels.Set(set.Spec.Template.Labels).String(), fmt.Sprintf("must match the selector %q", selector)))
	}
	switch replicas := set.Spec.Replicas; {
	case replicas == nil:
		errs = append(errs, field.Required(spec.Child("replicas"), "set it to the number of Machines wanted"))
	case *replicas < 0 || *replicas > MaxReplicas:
		errs = append(errs, field.Invalid(spec.Child("replicas"), *replicas, fmt.Sprintf("must be from 0 to %d", MaxReplicas)))
	}
	if policy := policyOf(set); !slices.Contains(deletePolicies, policy) {
		errs = append(errs, field.NotSupported(spec.Child("deletePolicy"), policy, deletePolicies))
	}
	if len(errs) == 0 {
		return selector, nil
	}
	// Labels are checked in map order, and this text ends up in a condition, which must not flap.
	messages := make([]string, len(errs))
	for i, err := range errs {
		messages[i] = err.Error()
	}
	slices.Sort(messages)
	return nil, errors.New(strings.Join(messages, "; "))
}

// ParseSelector parses a set's spec.selector, which must be valid and not empty.
func ParseSelector(selector *metav1.LabelSelector) (labels.Selector, field.ErrorList) {
	path := field.NewPath("spec", "selector")
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return nil, field.ErrorList{field.Required(path, "an empty selector would take every Machine in the namespace")}
	}
	if errs := metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path); len(errs) > 0 {
		return nil, errs
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, field.ErrorList{field.Invalid(path, selector, err.Error())}
	}
	return parsed, nil
}

func policyOf(set *machinev1.MachineSet) machinev1.MachineSetDeletePolicy {
	return cmp.Or(machinev1.MachineSetDeletePolicy(set.Spec.DeletePolicy), machinev1.RandomMachineSetDeletePolicy)
}
