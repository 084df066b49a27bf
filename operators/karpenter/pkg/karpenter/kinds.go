package karpenter

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// CoreAPI is that of NodePools and NodeClaims.
var CoreAPI = schema.GroupVersion{Group: "karpenter.sh", Version: "v1"}

// AddCoreToScheme is needed because Karpenter's package registers only with client-go's global scheme.
func AddCoreToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(CoreAPI, &karpv1.NodePool{}, &karpv1.NodePoolList{}, &karpv1.NodeClaim{}, &karpv1.NodeClaimList{})
	metav1.AddToGroupVersion(scheme, CoreAPI)
	return nil
}
