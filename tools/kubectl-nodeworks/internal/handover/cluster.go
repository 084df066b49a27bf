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
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpenterv1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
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
	scheme := runtime.NewScheme()
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	c, err := env.Client(scheme)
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

// editing returns a step that is done once edit changes nothing in the object, or the object is absent.
// It writes only if nobody else has since it read, so it never loses another's entry in a list.
func editing[T client.Object](c *cluster, summary string, like T, edit func(T) error) step {
	// preview returns a nil patch if there is nothing to do.
	preview := func(ctx context.Context) (client.Object, client.Patch, error) {
		before, err := read(ctx, c, like)
		if err != nil || isNil(before) {
			return nil, nil, err
		}
		after, _ := before.DeepCopyObject().(T)
		if err := edit(after); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", c.describe(like), err)
		}
		if equality.Semantic.DeepEqual(before, after) {
			return nil, nil, nil
		}
		if _, builtIn := client.Object(before).(*appsv1.Deployment); builtIn {
			// This leaves the other containers alone, with any field that is newer than our types.
			return after, client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{}), nil
		}
		return after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), nil
	}
	return step{
		summary: summary,
		check: func(ctx context.Context) error {
			_, patch, err := preview(ctx)
			if patch != nil {
				return pendingf("%s does not have the change", c.describe(like))
			}
			return err
		},
		change: func(ctx context.Context) error {
			return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
				edited, patch, err := preview(ctx)
				if patch == nil {
					return err
				}
				if err := c.Patch(ctx, edited, patch); err != nil {
					return fmt.Errorf("changing %s: %w", c.describe(like), err)
				}
				return nil
			})
		},
	}
}

// creating returns a step that is done once an object of that name exists.
func (c *cluster) creating(summary string, object client.Object) step {
	return step{
		summary: summary,
		check: func(ctx context.Context) error {
			found, err := read(ctx, c, object)
			if err == nil && found == nil {
				return pendingf("there is no %s", c.describe(object))
			}
			return err
		},
		change: func(ctx context.Context) error {
			if err := c.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("creating %s: %w", c.describe(object), err)
			}
			return nil
		},
	}
}

// deleting returns a step that is done once an object that was read is gone. A later one of that name is spared.
func (c *cluster) deleting(object client.Object) step {
	return step{
		summary: "Delete " + c.describe(object),
		check: func(ctx context.Context) error {
			found, err := read(ctx, c, object)
			if found != nil && found.GetUID() == object.GetUID() {
				return pendingf("%s is still there", c.describe(object))
			}
			return err
		},
		change: func(ctx context.Context) error { return c.remove(ctx, object) },
	}
}

func (c *cluster) remove(ctx context.Context, object client.Object) error {
	err := c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting %s: %w", c.describe(object), err)
	}
	return nil
}

// checkCondition returns nil if the object's present spec has that condition true.
func (c *cluster) checkCondition(object client.Object, conditions []metav1.Condition, kind string) error {
	condition := meta.FindStatusCondition(conditions, kind)
	if condition == nil || condition.ObservedGeneration != object.GetGeneration() {
		return pendingf("the operator has yet to report on %s", c.describe(object))
	}
	if condition.Status != metav1.ConditionTrue {
		return pendingf("%s is not %s: %s", c.describe(object), kind, cmp.Or(condition.Message, condition.Reason))
	}
	return nil
}
