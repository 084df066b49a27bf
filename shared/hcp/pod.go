package hcp

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const (
	// DefaultPriorityClass is the priority class of control-plane pods, unless the HCP names another.
	DefaultPriorityClass = "hypershift-control-plane"
	// ColocationLabel marks the pods of one control plane; its value is the HCP's namespace.
	ColocationLabel = "hypershift.openshift.io/hosted-control-plane"
	// SafeToEvictAnnotation names the local volumes that need not stop the autoscaler draining a node.
	SafeToEvictAnnotation = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
)

var annotationsPath = field.NewPath("metadata", "annotations")

// PodSettings is what a control-plane pod takes from its HCP.
type PodSettings struct {
	// Namespace is the HCP's. Dedicated nodes and fellow pods are labelled with it.
	Namespace         string
	Labels            map[string]string
	Annotations       map[string]string
	NodeSelector      map[string]string
	Tolerations       []corev1.Toleration
	PriorityClassName string
	// Requests overrides resource requests, by container name.
	Requests map[string]corev1.ResourceList
	// ZonesOptional is set on platforms whose management clusters may have a single zone.
	ZonesOptional bool
}

// NewPodSettings reads the pod settings of an HCP. It takes the resource request overrides written for
// the named Deployments; where two override the same request, the later name wins.
// The error names the fields of the HCP that an API server would refuse in a pod.
func NewPodSettings(plane *hyperv1.HostedControlPlane, deployments ...string) (PodSettings, error) {
	platform := plane.Spec.Platform.Type
	requests, errs := requestOverrides(plane.Annotations, deployments)
	settings := PodSettings{
		Namespace:         plane.Namespace,
		Labels:            maps.Clone(plane.Spec.Labels),
		Annotations:       map[string]string{hyperv1.ReleaseImageAnnotation: ReleaseImage(plane)},
		NodeSelector:      maps.Clone(plane.Spec.NodeSelector),
		Tolerations:       slices.Concat(dedicatedNodeTolerations(plane.Namespace), plane.Spec.Tolerations),
		PriorityClassName: cmp.Or(plane.Annotations[hyperv1.ControlPlanePriorityClass], DefaultPriorityClass),
		Requests:          requests,
		ZonesOptional:     platform == hyperv1.OpenStackPlatform || platform == hyperv1.KubevirtPlatform,
	}
	if date, ok := plane.Annotations[hyperv1.RestartDateAnnotation]; ok {
		settings.Annotations[hyperv1.RestartDateAnnotation] = date
	}

	spec := field.NewPath("spec")
	errs = append(errs, metavalidation.ValidateLabels(settings.Labels, spec.Child("labels"))...)
	errs = append(errs, metavalidation.ValidateLabels(settings.NodeSelector, spec.Child("nodeSelector"))...)
	errs = append(errs, validateTolerations(plane.Spec.Tolerations, spec.Child("tolerations"))...)
	for _, problem := range apivalidation.NameIsDNSSubdomain(settings.PriorityClassName, false) {
		errs = append(errs, field.Invalid(annotationsPath.Key(hyperv1.ControlPlanePriorityClass), settings.PriorityClassName, problem))
	}
	return settings, firstOf(errs)
}

// firstOf sorts errors, which come out of maps and end up in a condition that must not flap. It keeps only
// a few, because an HCP may have any number, and joining them takes time that grows as the square of that.
func firstOf(errs field.ErrorList) error {
	const shown = 20
	byMessage := map[string]error{}
	for _, err := range errs {
		byMessage[err.Error()] = err
	}
	var first []error
	for _, message := range slices.Sorted(maps.Keys(byMessage))[:min(len(byMessage), shown)] {
		first = append(first, byMessage[message])
	}
	return utilerrors.NewAggregate(first)
}

// ApplyTo adds the settings to a Deployment that already has its name, replicas, selector, containers
// and volumes. The pod's own labels win over the HCP's, which could otherwise break the selector.
func (s PodSettings) ApplyTo(deployment *appsv1.Deployment) {
	template := &deployment.Spec.Template
	identity := labels.Merge(template.Labels, labels.Set{
		hyperv1.ControlPlaneComponentLabel: deployment.Name,
		ColocationLabel:                    s.Namespace,
	})
	template.Labels = labels.Merge(s.Labels, identity)
	template.Annotations = labels.Merge(template.Annotations, s.Annotations)
	if names := localVolumes(template.Spec.Volumes); len(names) > 0 {
		template.Annotations[SafeToEvictAnnotation] = strings.Join(names, ",")
	}

	pod := &template.Spec
	pod.PriorityClassName = s.PriorityClassName
	pod.NodeSelector = maps.Clone(s.NodeSelector)
	pod.Tolerations = slices.Clone(s.Tolerations)
	pod.Affinity = colocate(s.Namespace)
	if ptr.Deref(deployment.Spec.Replicas, 1) > 1 {
		pod.Affinity.PodAntiAffinity = spread(identity, s.ZonesOptional)
	}
	overrideRequests(pod.InitContainers, s.Requests)
	overrideRequests(pod.Containers, s.Requests)
}

func localVolumes(volumes []corev1.Volume) []string {
	var names []string
	for _, volume := range volumes {
		if volume.EmptyDir != nil || volume.HostPath != nil {
			names = append(names, volume.Name)
		}
	}
	return names
}
