package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// deployer keeps Karpenter itself. It needs nothing of the hosted cluster, and goes on while that is torn down.
type deployer struct {
	*session
	lookups lookups
	monitor *lenientWatch
}

func (s *session) setUpComponent(ctx context.Context) (err error) {
	var again trigger
	wake := func() { again.fire(wholeCluster) }
	d := &deployer{session: s, lookups: newLookups(ctx, wake)}
	if d.monitor, err = s.watchLeniently(s.options.Component.MonitorResource(), client.ObjectKey{Namespace: s.namespace, Name: component.Name}, wake); err != nil {
		return err
	}
	watches := s.newController("component", 1).
		WatchesRawSource(again.source()).WatchesRawSource(s.planeEdits(toWholeCluster)).WatchesRawSource(s.deployments.Source(toWholeCluster))
	for _, kind := range []client.Object{
		&corev1.Secret{}, &corev1.ConfigMap{}, &corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}, &hyperv1.ControlPlaneComponent{},
	} {
		watches.WatchesRawSource(s.inManagement(kind, toWholeCluster, thatMatter))
	}
	return watches.Complete(s.withPlane(d.reconcile))
}

func (d *deployer) reconcile(ctx context.Context, plane *hosted.Plane, _ string) (time.Duration, error) {
	if paused, remaining := hcp.Paused(plane.HostedControlPlane, time.Now()); paused {
		publishComponentMetrics(d.namespace, nil) // its status is not kept up
		return remaining, nil
	}
	taint, err := ignition.TaintConfigMap(plane)
	if err != nil {
		return 0, err
	}
	_, taintErr := d.applier.Apply(ctx, taint, fromHyperShift()...)
	var rollout component.Rollout
	if rollout.Deployment, err = d.deployment(ctx, component.Name); err != nil {
		return 0, err
	}
	if rollout.Obstacle = d.deploy(ctx, plane, &rollout); errors.Is(rollout.Obstacle, release.ErrPending) {
		return 0, taintErr
	}
	return 0, errors.Join(taintErr, condition.Retryable(rollout.Obstacle), d.reportComponent(ctx, plane, rollout.Report), d.applyMonitor(ctx, plane))
}

func (d *deployer) deploy(ctx context.Context, plane *hosted.Plane, rollout *component.Rollout) error {
	inputs, err := hosted.Read(ctx, d.cache, plane)
	if err != nil {
		return err
	}
	facts, err := d.releaseFacts(ctx, inputs, rollout.Deployment)
	if err != nil {
		return err
	}
	settings := d.options.Component
	if settings.ControlPlaneOperatorImage, err = d.controlPlaneOperatorImage(ctx); err != nil {
		return err
	}
	objects, err := component.Render(inputs, facts, settings)
	if err != nil {
		return err
	}
	for _, object := range objects {
		result, err := d.applier.Apply(ctx, object, fromHyperShift()...)
		if err != nil {
			return err
		}
		if deployment, ok := result.Object.(*appsv1.Deployment); ok {
			rollout.Deployment, rollout.Version = deployment, facts.Version
		}
	}
	return nil
}

// releaseFacts makes do with the Deployment's own image if the registry is down and the release is the same.
// HyperShift would otherwise take the outage for a rollout.
func (d *deployer) releaseFacts(ctx context.Context, inputs *hosted.Inputs, existing *appsv1.Deployment) (*release.Facts, error) {
	image := hcp.ReleaseImage(inputs.HostedControlPlane)
	facts, err := d.releases(d.lookups, inputs).Facts(image)
	if err == nil || errors.Is(err, release.ErrPending) {
		return facts, err
	}
	if existing == nil || existing.Spec.Template.Annotations[hyperv1.ReleaseImageAnnotation] != image {
		return nil, condition.Refuse(hyperv1.ReconciliationErrorReason, "%v", err)
	}
	log.FromContext(ctx).Error(err, "Cannot read the release; Karpenter keeps its image")
	return &release.Facts{Components: map[string]string{release.KarpenterComponent: component.ImageIn(existing)}}, nil
}

func (d *deployer) applyMonitor(ctx context.Context, plane *hosted.Plane) error {
	if !d.monitor.served() {
		return nil
	}
	monitor, err := component.Monitor(plane, d.options.Component)
	if err == nil {
		_, err = d.applier.Apply(ctx, monitor, fromHyperShift()...)
	}
	return client.IgnoreNotFound(err) // its CRD has been removed
}

// deployment returns nil if there is none.
func (s *session) deployment(ctx context.Context, name string) (*appsv1.Deployment, error) {
	return operator.Find[appsv1.Deployment](ctx, s.cache, s.namespace, name)
}

// controlPlaneOperatorImage returns "" while there is none.
func (s *session) controlPlaneOperatorImage(ctx context.Context) (string, error) {
	deployment, err := s.deployment(ctx, component.ControlPlaneOperator)
	return cmp.Or(s.options.Component.ControlPlaneOperatorImage, component.ImageIn(deployment)), err
}

// reportComponent changes the ControlPlaneComponent's status. It patches, which keeps fields that are newer than our types.
func (s *session) reportComponent(ctx context.Context, plane *hosted.Plane, change func(*hyperv1.ControlPlaneComponentStatus)) error {
	result, err := s.applier.Apply(ctx, component.Record(plane), fromHyperShift()...)
	if err != nil {
		return err
	}
	before := result.Object.(*hyperv1.ControlPlaneComponent)
	after := before.DeepCopy()
	change(&after.Status)
	publishComponentMetrics(s.namespace, after.Status.Conditions)
	if equality.Semantic.DeepEqual(before.Status, after.Status) {
		return nil
	}
	if err := s.management.GetClient().Status().Patch(ctx, after, objectstate.LockedPatch(before)); err != nil {
		return fmt.Errorf("writing the status of ControlPlaneComponent %s: %w", component.Name, err)
	}
	return nil
}
