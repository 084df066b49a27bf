package hosted

import (
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

// Karpenter's two APIs.
var (
	CoreAPI = karpenter.CoreAPI
	AWSAPI  = schema.GroupVersion{Group: "karpenter.k8s.aws", Version: "v1"}
)

// Kinds registers every kind that is read or written, in either cluster.
var Kinds = runtime.NewSchemeBuilder(
	corev1.AddToScheme, appsv1.AddToScheme, rbacv1.AddToScheme, admissionv1.AddToScheme, authenticationv1.AddToScheme,
	certificatesv1.AddToScheme, apiextensionsv1.AddToScheme, hyperv1.AddToScheme, v1.AddToScheme, karpenter.AddCoreToScheme, addAWS,
)

// addAWS is needed because the provider's package registers only with client-go's global scheme.
func addAWS(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(AWSAPI, &awsv1.EC2NodeClass{}, &awsv1.EC2NodeClassList{})
	metav1.AddToGroupVersion(scheme, AWSAPI)
	return nil
}
