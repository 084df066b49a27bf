package karpenter

import (
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// OperatorName is the operator's name as a field manager, a source of events and the holder of its Lease.
// HyperShift's operator, its Deployment and its field manager have it too.
const OperatorName = "karpenter-operator"

// EnabledOn reports whether a HostedControlPlane is on AWS and asks for Karpenter.
func EnabledOn(plane *hyperv1.HostedControlPlane) bool {
	return IsKarpenterEnabled(plane.Spec.AutoNode) && plane.Spec.Platform.AWS != nil
}

// StockPods selects the pods of HyperShift's Deployment that have not ended.
func StockPods() (labels.Selector, fields.Selector) {
	return labels.SelectorFromSet(labels.Set{"app": OperatorName}), fields.ParseSelectorOrDie("status.phase!=Failed,status.phase!=Succeeded")
}

// StockRuns reports whether HyperShift's Deployment, which is empty if there is none, may still act. It takes the
// number of StockPods too, because that operator takes no Lease and a Deployment does not count a pod that is stopping.
func StockRuns(deployment *appsv1.Deployment, pods int) bool {
	return ptr.Deref(deployment.Spec.Replicas, 0) > 0 || deployment.Status.Replicas > 0 || pods > 0
}

// RunsOurImage reports whether HyperShift's Deployment runs this operator. It goes by the image's name, which
// every release has in any registry: HyperShift puts no other mark on it.
func RunsOurImage(deployment *appsv1.Deployment) bool {
	name, _ := workload.SplitImage(workload.ProgramOf(deployment).Container.Image)
	return name == "karpenter"
}

// GuestKubeconfigSecret lies beside a HostedControlPlane. It holds the identity that the admission policy lets write
// EC2NodeClasses. A cluster that is handed over is not served without it.
const GuestKubeconfigSecret = "hcco-kubeconfig"
