package component

import (
	"cmp"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"golang.org/x/net/http/httpproxy"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

const (
	// Name is that of the component and of each of its objects.
	Name = karpenter.ComponentName
	// ControlPlaneOperator names HyperShift's Deployment, and its container, that has the image of the two helpers.
	ControlPlaneOperator = "control-plane-operator"
)

// Settings is what the component takes from the operator.
type Settings struct {
	// ControlPlaneOperatorImage is "" while it is not known.
	ControlPlaneOperatorImage string
	// KarpenterImage, if set, takes the place of the release's.
	KarpenterImage string
	// Proxy is the management cluster's.
	Proxy httpproxy.Config
	// RHOBS picks the monitoring stack of Red Hat's managed services.
	RHOBS bool
}

// ImageIn returns the image of the container that is named after a Deployment, or "" if either is missing.
func ImageIn(deployment *appsv1.Deployment) string {
	if deployment == nil {
		return ""
	}
	return workload.Container(deployment.Spec.Template.Spec.Containers, deployment.Name).Image
}

// Render returns Karpenter's objects but the PodMonitor, the Deployment last.
func Render(in *hosted.Inputs, facts *release.Facts, settings Settings) ([]client.Object, error) {
	if in.Status.KubeConfig == nil || in.Secrets[in.KarpenterKubeconfig()] == nil {
		return nil, condition.Refuse(hyperv1.WaitingForDependenciesReason, "waiting for status.kubeConfig of the HostedControlPlane and for Secret %s", in.KarpenterKubeconfig())
	}
	if settings.ControlPlaneOperatorImage == "" {
		return nil, condition.Refuse(hyperv1.WaitingForDependenciesReason, "there is no Deployment %s to take an image from; set --control-plane-operator-image", ControlPlaneOperator)
	}
	// There is no falling back to stock Karpenter, which would replace every node at each rotation of the token.
	image := cmp.Or(in.Annotations[hosted.KarpenterImageAnnotation], settings.KarpenterImage, facts.Components[release.KarpenterComponent])
	if image == "" {
		return nil, condition.Refuse(v1.ReasonInvalidInput, "release %s has no image %s; name one in annotation %s", facts.Version, release.KarpenterComponent, hosted.KarpenterImageAnnotation)
	}
	pod, err := hcp.NewPodSettings(in.HostedControlPlane, Name)
	if err != nil {
		return nil, condition.Refuse(v1.ReasonInvalidInput, "HostedControlPlane %s: %v", in.Name, err)
	}
	rendered := deployment(in, image, settings)
	pod.ApplyTo(rendered)
	if hcp.ScaledDown(in.HostedControlPlane, Name) {
		rendered.Spec.Replicas = new(int32(0))
	}
	return append(access(in.Plane), rendered), nil
}
