package controller

import (
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// trimForSupervisor keeps what tells whether a cluster is to be served, and how to reach it.
func trimForSupervisor(item any) (any, error) {
	switch object := item.(type) {
	case *hyperv1.HostedControlPlane:
		trimmed := &hyperv1.HostedControlPlane{ObjectMeta: operator.Identity(object.ObjectMeta), Spec: hyperv1.HostedControlPlaneSpec{
			InfraID: object.Spec.InfraID, AutoNode: object.Spec.AutoNode,
		}}
		trimmed.Annotations = map[string]string{
			hcp.DebugDeploymentsAnnotation: object.Annotations[hcp.DebugDeploymentsAnnotation],
			hcp.HostedClusterAnnotation:    object.Annotations[hcp.HostedClusterAnnotation],
		}
		if aws := object.Spec.Platform.AWS; aws != nil {
			trimmed.Spec.Platform.AWS = &hyperv1.AWSPlatformSpec{Region: aws.Region}
		}
		return trimmed, nil
	case *appsv1.Deployment:
		return &appsv1.Deployment{
			ObjectMeta: operator.Identity(object.ObjectMeta),
			Spec:       appsv1.DeploymentSpec{Replicas: object.Spec.Replicas},
			Status:     appsv1.DeploymentStatus{Replicas: object.Status.Replicas},
		}, nil
	case *corev1.Pod:
		return &corev1.Pod{ObjectMeta: operator.Identity(object.ObjectMeta)}, nil
	case *corev1.Secret:
		object.ObjectMeta = operator.Identity(object.ObjectMeta)
	}
	return item, nil
}

// trimGuestObject leaves a few hundred bytes of the kinds that there is one of for each node.
func trimGuestObject(item any) (any, error) {
	switch object := item.(type) {
	case *metav1.PartialObjectMetadata:
		pool, isKarpenters := object.Labels[karpv1.NodePoolLabelKey]
		if object.ObjectMeta = operator.Identity(object.ObjectMeta); isKarpenters {
			object.Labels = map[string]string{karpv1.NodePoolLabelKey: pool}
		}
	case *karpv1.NodeClaim:
		trimmed := &karpv1.NodeClaim{ObjectMeta: operator.Identity(object.ObjectMeta), Status: karpv1.NodeClaimStatus{
			NodeName: object.Status.NodeName, ProviderID: object.Status.ProviderID, Capacity: corev1.ResourceList{corev1.ResourceCPU: *object.Status.Capacity.Cpu()},
		}}
		if deadline, set := object.Annotations[karpv1.NodeClaimTerminationTimestampAnnotationKey]; set {
			trimmed.Annotations = map[string]string{karpv1.NodeClaimTerminationTimestampAnnotationKey: deadline}
		}
		return trimmed, nil
	case *certificatesv1.CertificateSigningRequest:
		if object.ManagedFields = nil; !approver.Pending(object) {
			return &certificatesv1.CertificateSigningRequest{ObjectMeta: operator.Identity(object.ObjectMeta)}, nil
		}
	case client.Object:
		object.SetManagedFields(nil)
	}
	return item, nil
}
