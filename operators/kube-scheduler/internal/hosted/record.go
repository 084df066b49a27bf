package hosted

import (
	"encoding/json"
	"fmt"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

const (
	// DescriptionAnnotation tells whoever finds a Takeover Deployment, perhaps with the operator long
	// removed, how to be rid of it.
	DescriptionAnnotation = "kubernetes.io/description"
)

func record(deployment *appsv1.Deployment, spec v1alpha1.HostedSchedulerSpec, plane *hyperv1.HostedControlPlane) error {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return fmt.Errorf("encoding the spec: %w", err)
	}
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, modes.SpecAnnotation, string(encoded))
	if spec.Mode == v1alpha1.Takeover {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, DescriptionAnnotation, fmt.Sprintf(
			"This is the hosted cluster's default scheduler. Before deleting it, remove %s from %s and wait for Deployment %s to have ready pods.",
			scheduler.ComponentName, ScaleDownSwitch(plane), scheduler.ComponentName))
	}
	return nil
}

// RecordedSpec returns the spec that a Deployment was rendered from, or a RefusalError.
func RecordedSpec(deployment *appsv1.Deployment) (v1alpha1.HostedSchedulerSpec, error) {
	spec, intact := modes.RecordedSpec(deployment)
	if !intact {
		return spec, condition.Refuse(v1alpha1.ReasonInvalidInput, "Deployment %s is left as it is: its annotation %s was changed", deployment.Name, modes.SpecAnnotation)
	}
	return spec, nil
}

// ScaleDownSwitch says where users turn HyperShift's scheduler off and on.
func ScaleDownSwitch(plane *hyperv1.HostedControlPlane) string {
	cluster := "the HostedCluster"
	if name, ok := hcp.HostedCluster(plane); ok {
		cluster = "HostedCluster " + name.String()
	}
	return fmt.Sprintf("the annotation %s of %s", hcp.DebugDeploymentsAnnotation, cluster)
}
