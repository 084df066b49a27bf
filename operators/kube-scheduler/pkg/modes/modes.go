// Package modes says which objects each mode of a HostedScheduler has, and when one scheduler may give way to another.
package modes

import (
	"cmp"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
)

const (
	// ManagedByLabel marks every object of the operator.
	ManagedByLabel = "app.kubernetes.io/managed-by"
	// ManagedBy is that label's value.
	ManagedBy = scheduler.OperatorName
	// SpecAnnotation holds the spec that a Deployment was rendered from. A scheduler that outlives its
	// spec is rendered from this, and so goes on following upgrades and rotated certificates.
	SpecAnnotation = "scheduler.nodeworks.io/spec"
)

// InOrder returns the HostedSchedulers that are not being deleted, oldest first. The first of a
// namespace is served: the scheduler's user has the right to only one Lease beside HyperShift's.
func InOrder(all []v1alpha1.HostedScheduler) []v1alpha1.HostedScheduler {
	all = slices.DeleteFunc(all, func(one v1alpha1.HostedScheduler) bool { return one.DeletionTimestamp != nil })
	slices.SortFunc(all, func(a, b v1alpha1.HostedScheduler) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// ModeOf returns the mode that a spec asks for.
func ModeOf(spec v1alpha1.HostedSchedulerSpec) v1alpha1.Mode {
	return cmp.Or(spec.Mode, v1alpha1.Secondary)
}

// Name returns the name of a mode's objects.
func Name(mode v1alpha1.Mode) string {
	if mode == v1alpha1.Takeover {
		return scheduler.TakeoverName
	}
	return scheduler.SecondaryName
}

// Companions returns an empty object of each kind that a mode has beside its Deployment.
func Companions() []client.Object {
	return []client.Object{&corev1.ConfigMap{}, &policyv1.PodDisruptionBudget{}, &corev1.Service{}, &monitoring.ServiceMonitor{}}
}

// IsOurs takes either mark, so that losing one does not make a running scheduler look absent.
func IsOurs(object client.Object) bool {
	return object.GetLabels()[ManagedByLabel] == ManagedBy || object.GetAnnotations()[SpecAnnotation] != ""
}

// RecordedSpec returns the spec that a Deployment was rendered from, unless someone has spoilt the record.
func RecordedSpec(deployment *appsv1.Deployment) (spec v1alpha1.HostedSchedulerSpec, intact bool) {
	err := json.Unmarshal([]byte(deployment.Annotations[SpecAnnotation]), &spec)
	return spec, err == nil && Name(spec.Mode) == deployment.Name
}
