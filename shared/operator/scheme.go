package operator

import (
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// NewScheme returns a scheme of just these kinds, which must be able to share one.
func NewScheme(kinds ...func(*runtime.Scheme) error) *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(new(runtime.SchemeBuilder(kinds)).AddToScheme(scheme))
	return scheme
}
