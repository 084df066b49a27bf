package controller

import (
	"cmp"
	"context"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

const classWorkers = 4

// classKeeper keeps what each OpenshiftEC2NodeClass needs, in both clusters.
type classKeeper struct {
	*session
	lookups lookups
	// hostedClusterWatch is nil if the ignition endpoint is given.
	hostedClusterWatch *lenientWatch
}

func (s *session) setUpClasses(ctx context.Context) (err error) {
	var again trigger
	wake := func() {
		for _, name := range s.classNames(ctx) {
			again.fire(name)
		}
	}
	k := &classKeeper{session: s, lookups: newLookups(ctx, wake)}
	if s.options.IgnitionEndpoint == "" && s.hostedCluster.Name != "" {
		if k.hostedClusterWatch, err = s.watchLeniently(hyperv1.GroupVersion.WithResource("hostedclusters"), s.hostedCluster, wake); err != nil {
			return err
		}
	}
	concerned := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		if secret, ok := object.(*corev1.Secret); ok && ignition.ClassOf(secret) != "" {
			return requestsFor([]string{ignition.ClassOf(secret)})
		}
		return requestsFor(s.classNames(ctx))
	})
	return s.newController("nodeclass", classWorkers).
		WatchesRawSource(again.source()).
		WatchesRawSource(s.planeEdits(concerned)).
		WatchesRawSource(s.inManagement(&corev1.Secret{}, concerned, thatMatter)).
		WatchesRawSource(s.inManagement(&corev1.ConfigMap{}, concerned, thatMatter)).
		WatchesRawSource(s.deployments.Source(concerned, withName(component.ControlPlaneOperator), predicate.GenerationChangedPredicate{})).
		WatchesRawSource(s.inGuest(&v1.OpenshiftEC2NodeClass{}, &handler.EnqueueRequestForObject{})).
		WatchesRawSource(s.inGuest(&awsv1.EC2NodeClass{}, &handler.EnqueueRequestForObject{})).
		Complete(s.withPlane(k.reconcile))
}

// classNames never waits for the cache. One that has yet to fill will bring up each class itself.
func (s *session) classNames(ctx context.Context) []string {
	names := []string{nodeclass.DefaultName}
	informer, err := s.guest.GetCache().GetInformer(ctx, &v1.OpenshiftEC2NodeClass{}, cache.BlockUntilSynced(false))
	if err != nil || !informer.HasSynced() {
		return names
	}
	var list v1.OpenshiftEC2NodeClassList
	if err := s.guest.GetCache().List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the classes that a change concerns")
	}
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return names
}

func (k *classKeeper) reconcile(ctx context.Context, plane *hosted.Plane, name string) (time.Duration, error) {
	if plane.ClassesOverridden() {
		forgetClassMetrics(k.namespace, name)
		return 0, nil
	}
	inputs, err := hosted.Read(ctx, k.cache, plane)
	if err != nil {
		return 0, err
	}
	class, err := k.readClass(ctx, plane, name)
	if err != nil {
		return 0, err
	}
	if class == nil || class.DeletionTimestamp != nil {
		forgetClassMetrics(k.namespace, name)
		return 0, k.remove(ctx, inputs, name, class)
	}
	request := nodeclass.Request{Inputs: inputs, Class: class, Releases: k.releases(k.lookups, inputs), Now: time.Now()}
	if request.Existing, err = operator.Find[awsv1.EC2NodeClass](ctx, k.guest.GetCache(), "", name); err != nil {
		return 0, err
	}
	image, err := k.controlPlaneOperatorImage(ctx)
	if err != nil {
		return 0, err
	}
	endpoint, _, _ := unstructured.NestedString(k.hostedClusterWatch.object().Object, "status", "ignitionEndpoint")
	request.IgnitionEndpoint, request.ControlPlaneOperatorImage = cmp.Or(k.options.IgnitionEndpoint, endpoint), cmp.Or(image, k.options.HyperShiftOperatorImage)

	plan, err := k.rehearsedPlan(ctx, request)
	if err != nil {
		return 0, err
	}
	return plan.RecheckIn, k.carryOut(ctx, plan)
}

// rehearsedPlan publishes a new config only with a spec that Karpenter takes. Otherwise the nodes
// would be replaced for half of an edit, and again when the rest is mended.
func (k *classKeeper) rehearsedPlan(ctx context.Context, request nodeclass.Request) (*nodeclass.Plan, error) {
	plan := nodeclass.NewPlan(request)
	if plan.Existing == nil || plan.EC2NodeClass == nil || plan.Published.Hash == plan.PreviousHash() {
		return plan, nil
	}
	_, err := k.guestApplier.Apply(ctx, plan.EC2NodeClass, fromHyperShift(maskUserData, objectstate.DiffOnly())...)
	if !apierrors.IsInvalid(err) {
		return plan, err
	}
	request.Refused = refusedByKarpenter(err)
	return nodeclass.NewPlan(request), nil
}

// readClass returns nil if there is no such class. It asks the API server, because a cached class
// could name the hash from before the last pass, and going back to that would replace nodes.
func (k *classKeeper) readClass(ctx context.Context, plane *hosted.Plane, name string) (*v1.OpenshiftEC2NodeClass, error) {
	class, err := operator.Find[v1.OpenshiftEC2NodeClass](ctx, k.guest.GetAPIReader(), "", name)
	if err != nil || name != nodeclass.DefaultName {
		return class, err
	}
	// An apply would leave the fields that a user adds.
	wanted := nodeclass.Default(plane)
	if class == nil {
		return wanted, k.guest.GetClient().Create(ctx, wanted)
	}
	if equality.Semantic.DeepEqual(class.Spec, wanted.Spec) {
		return class, nil
	}
	before := class.DeepCopy()
	class.Spec = wanted.Spec
	return class, k.guest.GetClient().Patch(ctx, class, objectstate.LockedPatch(before))
}
