package hosted

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

const (
	// FeatureGatesConfigMap holds the gates that the release has rendered, from 4.19 on.
	FeatureGatesConfigMap = "feature-gate"
	featureGatesKey       = "feature-gate.yaml"
)

// release is what HyperShift's own scheduler Deployment tells of the release and of the management
// cluster. It stays current at zero replicas, has mirrored image references, and moves to a new
// release only after the API server has.
type release struct {
	images scheduler.Images
	gates  []string
	// servesReadyz is set from 4.18 on, when HyperShift began to probe /livez.
	servesReadyz bool
	// user is nil where SecurityContextConstraints assign one.
	user *int64
}

func (in *Inputs) release() (release, error) {
	var pod corev1.PodSpec
	if in.Stock != nil {
		pod = in.Stock.Spec.Template.Spec
	}
	main, prober := workload.Container(pod.Containers, scheduler.ComponentName), workload.Container(pod.InitContainers, hcp.AvailabilityProberName)
	if main.Image == "" || prober.Image == "" {
		return release{}, condition.Refuse(v1alpha1.ReasonImageMissing,
			"HyperShift's Deployment %s/%s is missing, or lacks the containers %s and %s that give the images",
			in.ControlPlane.Namespace, scheduler.ComponentName, scheduler.ComponentName, hcp.AvailabilityProberName)
	}
	found := release{
		images:       scheduler.Images{scheduler.HyperkubeImageKey: main.Image, scheduler.AvailabilityProberImageKey: prober.Image},
		servesReadyz: main.LivenessProbe != nil && main.LivenessProbe.HTTPGet != nil && main.LivenessProbe.HTTPGet.Path == "/livez",
	}
	if pod.SecurityContext != nil {
		found.user = pod.SecurityContext.RunAsUser
	}
	for _, arg := range main.Args {
		if list, ok := strings.CutPrefix(arg, scheduler.FeatureGatesFlag); ok && list != "" {
			found.gates = append(found.gates, strings.Split(list, ",")...)
		}
	}
	// Whatever order HyperShift writes them in, ours must not change. Of two settings of one gate the last still wins.
	slices.SortStableFunc(found.gates, func(a, b string) int {
		nameA, _, _ := strings.Cut(a, "=")
		nameB, _, _ := strings.Cut(b, "=")
		return strings.Compare(nameA, nameB)
	})
	return found, nil
}

// gates returns the release's gates, never a named set as compiled in here. HyperShift's flags come first
// because they change together with the image; during an upgrade the ConfigMap is ahead of both.
func (in *Inputs) gates(found release, params *scheduler.KubeSchedulerParams) ([]string, error) {
	switch {
	case len(found.gates) > 0:
		return found.gates, nil
	case in.FeatureGates != nil:
		var rendered configv1.FeatureGate
		if err := yaml.Unmarshal([]byte(in.FeatureGates.Data[featureGatesKey]), &rendered); err != nil {
			return nil, condition.Refuse(v1alpha1.ReasonInvalidInput, "ConfigMap %s, key %s: %v", FeatureGatesConfigMap, featureGatesKey, err)
		}
		return scheduler.ReleaseGates(&rendered), nil
	case params.FeatureGate != nil && params.FeatureGate.FeatureSet == configv1.CustomNoUpgrade:
		return params.FeatureGates(), nil
	}
	return nil, nil
}
