package hosted

import (
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
)

// Kinds registers every kind that is read or written.
var Kinds = runtime.NewSchemeBuilder(
	corev1.AddToScheme, appsv1.AddToScheme, policyv1.AddToScheme, hyperv1.AddToScheme, monitoring.AddToScheme, v1alpha1.AddToScheme,
)
