// Package hcp reads HyperShift's HostedControlPlane (HCP): finding it, whether it is paused, and the
// settings that every pod of a hosted control plane takes from it.
package hcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// DebugDeploymentsAnnotation lists the components that HyperShift holds at zero replicas.
	// Users set it on the HostedCluster, and HyperShift copies it to the HCP.
	DebugDeploymentsAnnotation = "hypershift.openshift.io/debug-deployments"
	// HostedClusterAnnotation names an HCP's HostedCluster, as namespace/name.
	HostedClusterAnnotation = "hypershift.openshift.io/cluster"
)

// GroupVersionKind identifies HostedControlPlane.
var GroupVersionKind = hyperv1.GroupVersion.WithKind("HostedControlPlane")

// ErrHCPNotFound is wrapped by GetHCP when a namespace holds no HostedControlPlane.
var ErrHCPNotFound = errors.New("hostedcontrolplane not found")

// GetHCP returns the HostedControlPlane of a namespace. HyperShift gives each its own.
func GetHCP(ctx context.Context, reader client.Reader, namespace string) (*hyperv1.HostedControlPlane, error) {
	var list hyperv1.HostedControlPlaneList
	if err := reader.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("%w: namespace %s", ErrHCPNotFound, namespace)
	}
	// An API server lists by name but a cache in any order, and every pass must pick the same one.
	first := slices.MinFunc(list.Items, func(a, b hyperv1.HostedControlPlane) int { return cmp.Compare(a.Name, b.Name) })
	return &first, nil
}

// Paused reports whether spec.pausedUntil holds at the given time. For a pause with an end, remaining
// says when to look again; otherwise it is zero. As in HyperShift, an unreadable value pauses nothing.
func Paused(plane *hyperv1.HostedControlPlane, now time.Time) (paused bool, remaining time.Duration) {
	value := ptr.Deref(plane.Spec.PausedUntil, "")
	if paused, err := strconv.ParseBool(value); err == nil {
		return paused, 0
	}
	if end, err := time.Parse(time.RFC3339, value); err == nil && now.Before(end) {
		return true, end.Sub(now)
	}
	return false, 0
}

// OwnerReference makes the HCP the controller of an object. Writing it takes the right to update
// hostedcontrolplanes/finalizers.
func OwnerReference(plane *hyperv1.HostedControlPlane) metav1.OwnerReference {
	return *metav1.NewControllerRef(plane, GroupVersionKind)
}

// HostedCluster returns the HostedCluster that the HCP was made from, if the HCP names it.
func HostedCluster(plane *hyperv1.HostedControlPlane) (types.NamespacedName, bool) {
	namespace, name, _ := strings.Cut(plane.Annotations[HostedClusterAnnotation], "/")
	return types.NamespacedName{Namespace: namespace, Name: name}, namespace != "" && name != ""
}

// ReleaseImage returns the release that the control plane runs.
func ReleaseImage(plane *hyperv1.HostedControlPlane) string {
	return cmp.Or(ptr.Deref(plane.Spec.ControlPlaneReleaseImage, ""), plane.Spec.ReleaseImage)
}

// Replicas returns how many pods a leader-elected component should have.
func Replicas(plane *hyperv1.HostedControlPlane) int32 {
	if plane.Spec.ControllerAvailabilityPolicy == hyperv1.SingleReplica {
		return 1
	}
	return 2
}

// ScaledDown reports whether HyperShift has been told to hold its own component at zero replicas.
// HyperShift trims no spaces in this list, so "a, b" does not name b.
func ScaledDown(plane *hyperv1.HostedControlPlane, component string) bool {
	return slices.Contains(strings.Split(plane.Annotations[DebugDeploymentsAnnotation], ","), component)
}

// SetScaledDown adds a component to the DebugDeploymentsAnnotation of a HostedCluster or HCP, or removes it, and keeps the others.
func SetScaledDown(object metav1.Object, component string, down bool) {
	annotations := object.GetAnnotations()
	names := strings.FieldsFunc(annotations[DebugDeploymentsAnnotation], func(r rune) bool { return r == ',' })
	if slices.Contains(names, component) == down {
		return
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return name == component }); down {
		names = append(names, component)
	}
	annotations = labels.Merge(annotations, labels.Set{DebugDeploymentsAnnotation: strings.Join(names, ",")})
	if len(names) == 0 {
		delete(annotations, DebugDeploymentsAnnotation)
	}
	object.SetAnnotations(annotations)
}

// ProfilingDisabled reports whether the HCP turns off a component's profiling endpoints.
func ProfilingDisabled(plane *hyperv1.HostedControlPlane, component string) bool {
	names := strings.Split(plane.Annotations[hyperv1.DisableProfilingAnnotation], ",")
	return slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) == component })
}
