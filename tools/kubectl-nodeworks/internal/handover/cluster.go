package handover

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"reflect"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpenterv1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// recordPrefix begins each annotation that says how to undo a step.
const recordPrefix = "handover.nodeworks.io/"

var kinds = runtime.NewSchemeBuilder(
	appsv1.AddToScheme, coordinationv1.AddToScheme, corev1.AddToScheme, policyv1.AddToScheme, apiextensionsv1.AddToScheme,
	configv1.Install, machinev1.Install, mcfgv1.Install, hyperv1.AddToScheme, olm.AddToScheme, monitoring.AddToScheme,
	v1alpha1.AddToScheme, numav1.AddToScheme, karpenterv1.AddToScheme,
)

// cluster reads the API server, and makes the steps that write to it.
type cluster struct {
	client.Client
	env *plugin.Env
}

func connect(env *plugin.Env) (*cluster, error) {
	c, err := env.Client(kinds...)
	return &cluster{Client: c, env: env}, err
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func isAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// describe returns an object's kind and name.
func (c *cluster) describe(object client.Object) string {
	kind, _ := c.GroupVersionKindFor(object) // Every kind used here is in the scheme.
	return kind.Kind + " " + path.Join(object.GetNamespace(), object.GetName())
}

// read returns the present state of the object that has this kind and name, or nil if it or its CRD is absent.
func read[T client.Object](ctx context.Context, c *cluster, like T) (T, error) {
	// Decoding into a copy would keep what has since been removed.
	object, _ := reflect.TypeAssert[T](reflect.New(reflect.TypeOf(like).Elem()))
	object.GetObjectKind().SetGroupVersionKind(like.GetObjectKind().GroupVersionKind())
	var none T
	if err := c.Get(ctx, client.ObjectKeyFromObject(like), object); isAbsent(err) {
		return none, nil
	} else if err != nil {
		return none, fmt.Errorf("reading %s: %w", c.describe(like), err)
	}
	return object, nil
}

// list leaves the list empty if its CRD is absent.
func (c *cluster) list(ctx context.Context, what string, into client.ObjectList, options ...client.ListOption) error {
	if err := c.List(ctx, into, options...); err != nil && !isAbsent(err) {
		return fmt.Errorf("listing %s: %w", what, err)
	}
	return nil
}

func isNil(object client.Object) bool { return reflect.ValueOf(object).IsNil() }

// checkCondition returns nil if the object's present spec has that condition true.
func (c *cluster) checkCondition(object client.Object, conditions []metav1.Condition, kind string) error {
	reported := condition.Current(conditions, kind, object.GetGeneration())
	if reported == nil {
		return pendingf("the operator has yet to report on %s", c.describe(object))
	}
	if reported.Status != metav1.ConditionTrue {
		return pendingf("%s is not %s: %s", c.describe(object), kind, cmp.Or(reported.Message, reported.Reason))
	}
	return nil
}
