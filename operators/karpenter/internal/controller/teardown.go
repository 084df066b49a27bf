package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// capiClusters is where a deletion shows first: HyperShift deletes the Cluster, waits, and only then the HCP.
var capiClusters = schema.GroupVersionResource{Group: "cluster.x-k8s.io", Version: "v1beta1", Resource: "clusters"}

// demolisher holds the HCP until Karpenter has terminated its instances, which nothing else would.
type demolisher struct {
	*session
	capiCluster *lenientWatch
}

func (s *session) setUpTeardown() (err error) {
	var again trigger
	d := &demolisher{session: s}
	if d.capiCluster, err = s.watchLeniently(capiClusters, client.ObjectKey{Namespace: s.namespace, Name: s.infraID}, func() { again.fire(wholeCluster) }); err != nil {
		return err
	}
	return s.newController("teardown", 1).
		WatchesRawSource(again.source()).
		WatchesRawSource(s.planeEdits(toWholeCluster)).
		WatchesRawSource(s.inManagement(&hyperv1.ControlPlaneComponent{}, toWholeCluster)).
		WatchesRawSource(s.inGuest(metadataOf(poolKind), toWholeCluster)).
		WatchesRawSource(s.inGuest(&karpv1.NodeClaim{}, toWholeClusterSoon)).
		Complete(s.withPlane(d.reconcile))
}

func (d *demolisher) reconcile(ctx context.Context, plane *hosted.Plane, _ string) (time.Duration, error) {
	if plane.DeletionTimestamp == nil {
		if err := d.editFinalizer(ctx, plane, controllerutil.AddFinalizer); err != nil || d.capiCluster.object().GetDeletionTimestamp() == nil {
			return 0, err
		}
	}
	left, err := d.removeNodes(ctx, d.guest.GetCache())
	if err == nil && left.Status == metav1.ConditionTrue {
		// An instance whose claim the cache has yet to see would be left running.
		left, err = d.removeNodes(ctx, d.guestLive)
	}
	if err != nil {
		return 0, err
	}
	if left.Status == metav1.ConditionTrue && plane.DeletionTimestamp != nil {
		return 0, d.editFinalizer(ctx, plane, controllerutil.RemoveFinalizer)
	}
	return 0, d.reportComponent(ctx, plane, func(status *hyperv1.ControlPlaneComponentStatus) {
		if meta.SetStatusCondition(&status.Conditions, left) {
			log.FromContext(ctx).Info("Tearing the hosted cluster down", "state", left.Message)
		}
	})
}

// removeNodes deletes NodePools and, once none is left to make more, NodeClaims. It returns what it found.
func (d *demolisher) removeNodes(ctx context.Context, reader client.Reader) (metav1.Condition, error) {
	pools, claims := metadataListOf(poolKind), &karpv1.NodeClaimList{}
	if err := errors.Join(reader.List(ctx, pools), reader.List(ctx, claims)); err != nil {
		return metav1.Condition{}, fmt.Errorf("listing what is left to tear down: %w", err)
	}
	var poolNames, claimNames []string
	var errs []error
	for _, pool := range pools.Items {
		if poolNames = append(poolNames, pool.Name); pool.DeletionTimestamp == nil {
			errs = append(errs, client.IgnoreNotFound(d.guest.GetClient().Delete(ctx, &karpv1.NodePool{ObjectMeta: pool.ObjectMeta})))
		}
	}
	for i := range claims.Items {
		claim := &claims.Items[i]
		// A NodePool that is deleted in the foreground waits for its claims, so those that are going are hurried at once.
		if claimNames = append(claimNames, claim.Name); len(poolNames) == 0 || claim.DeletionTimestamp != nil {
			errs = append(errs, client.IgnoreNotFound(d.terminate(ctx, claim)))
		}
	}
	return component.Teardown(poolNames, claimNames), errors.Join(errs...)
}

// terminate deletes a claim and, when that shows, ends its grace period: no PodDisruptionBudget can be met in a cluster that is going.
func (d *demolisher) terminate(ctx context.Context, claim *karpv1.NodeClaim) error {
	if claim.DeletionTimestamp == nil {
		return d.guest.GetClient().Delete(ctx, claim)
	}
	deadline := claim.DeletionTimestamp.UTC().Format(time.RFC3339)
	if set, err := time.Parse(time.RFC3339, claim.Annotations[karpv1.NodeClaimTerminationTimestampAnnotationKey]); err == nil && !set.After(claim.DeletionTimestamp.Time) {
		return nil
	}
	// The whole claim in the answer might not be readable.
	before := metadataOf(hosted.CoreAPI.WithKind("NodeClaim"))
	before.Name = claim.Name
	after := before.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, karpv1.NodeClaimTerminationTimestampAnnotationKey, deadline)
	return d.guest.GetClient().Patch(ctx, after, client.MergeFrom(before))
}

func (d *demolisher) editFinalizer(ctx context.Context, plane *hosted.Plane, edit func(client.Object, string) bool) error {
	after := plane.DeepCopy()
	if !edit(after, karpenter.KarpenterFinalizer) {
		return nil
	}
	if err := d.management.GetClient().Patch(ctx, after, objectstate.LockedPatch(plane.HostedControlPlane)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the finalizers of HostedControlPlane %s: %w", plane.Name, err)
	}
	return nil
}
