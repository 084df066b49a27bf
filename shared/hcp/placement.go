package hcp

import (
	"slices"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// controlPlaneNodeLabel is the label and taint of nodes set aside for any hosted control plane.
const controlPlaneNodeLabel = "hypershift.openshift.io/control-plane"

func dedicatedNodeTolerations(namespace string) []corev1.Toleration {
	tolerate := func(key, value string) corev1.Toleration {
		return corev1.Toleration{Key: key, Operator: corev1.TolerationOpEqual, Value: value, Effect: corev1.TaintEffectNoSchedule}
	}
	return []corev1.Toleration{tolerate(controlPlaneNodeLabel, "true"), tolerate(hyperv1.HostedClusterLabel, namespace)}
}

// colocate prefers dedicated nodes, and nodes that already run pods of the same control plane.
func colocate(namespace string) *corev1.Affinity {
	prefer := func(weight int32, key, value string) corev1.PreferredSchedulingTerm {
		return corev1.PreferredSchedulingTerm{Weight: weight, Preference: corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}},
		}}
	}
	return &corev1.Affinity{
		NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{
			prefer(50, controlPlaneNodeLabel, "true"),
			prefer(100, hyperv1.HostedClusterLabel, namespace),
		}},
		PodAffinity: &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
			{Weight: 100, PodAffinityTerm: podTerm(map[string]string{ColocationLabel: namespace}, corev1.LabelHostname)},
		}},
	}
}

// spread keeps the replicas of one component on different hosts and in different zones.
func spread(podLabels map[string]string, zonesOptional bool) *corev1.PodAntiAffinity {
	zone, host := podTerm(podLabels, corev1.LabelTopologyZone), podTerm(podLabels, corev1.LabelHostname)
	if zonesOptional {
		return &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  []corev1.PodAffinityTerm{host},
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: zone}},
		}
	}
	return &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{zone, host}}
}

func podTerm(podLabels map[string]string, topologyKey string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{LabelSelector: &metav1.LabelSelector{MatchLabels: podLabels}, TopologyKey: topologyKey}
}

// validateTolerations applies a pod's rules, which the HCP's schema does not.
func validateTolerations(tolerations []corev1.Toleration, path *field.Path) field.ErrorList {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	var errs field.ErrorList
	for i, toleration := range tolerations {
		at := path.Index(i)
		if toleration.Key != "" {
			errs = append(errs, metavalidation.ValidateLabelName(toleration.Key, at.Child("key"))...)
		} else if toleration.Operator != corev1.TolerationOpExists {
			errs = append(errs, field.Invalid(at.Child("operator"), toleration.Operator, "must be Exists when key is empty"))
		}
		switch toleration.Operator {
		case corev1.TolerationOpExists:
			if toleration.Value != "" {
				errs = append(errs, field.Invalid(at.Child("value"), toleration.Value, "must be empty when operator is Exists"))
			}
		case corev1.TolerationOpEqual, "":
			for _, problem := range validation.IsValidLabelValue(toleration.Value) {
				errs = append(errs, field.Invalid(at.Child("value"), toleration.Value, problem))
			}
		case corev1.TolerationOpLt, corev1.TolerationOpGt:
			// Only the API server knows whether their feature gate is on.
		default:
			errs = append(errs, field.Invalid(at.Child("operator"), toleration.Operator, "must be Equal or Exists"))
		}
		if toleration.Effect != "" && !slices.Contains(effects, toleration.Effect) {
			errs = append(errs, field.NotSupported(at.Child("effect"), toleration.Effect, effects))
		}
		if toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute {
			errs = append(errs, field.Invalid(at.Child("effect"), toleration.Effect, "must be NoExecute when tolerationSeconds is set"))
		}
	}
	return errs
}
