package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// carryOut writes in an order that leaves, wherever it stops, an EC2NodeClass whose token works.
func (k *classKeeper) carryOut(ctx context.Context, plan *nodeclass.Plan) error {
	class := plan.Class
	hasKubelet := !class.Spec.Kubelet.IsZero()
	if err := k.editClass(ctx, class, func() {
		if controllerutil.AddFinalizer(class, nodeclass.Finalizer); hasKubelet {
			controllerutil.AddFinalizer(class, nodeclass.KubeletFinalizer)
		}
	}); err != nil {
		return err
	}
	for _, token := range plan.Tokens {
		if err := k.writeToken(ctx, plan.Inputs, token); err != nil {
			return err
		}
	}
	stored, err := k.publish(ctx, plan)
	if err != nil {
		return err
	}
	return errors.Join(k.retire(ctx, plan.Inputs, plan.Retired), k.recordKubelet(ctx, plan), k.report(ctx, plan, stored))
}

// editClass sends what change does to a class's metadata, if anything.
func (k *classKeeper) editClass(ctx context.Context, class *v1.OpenshiftEC2NodeClass, change func()) error {
	before := class.DeepCopy()
	if change(); equality.Semantic.DeepEqual(before.ObjectMeta, class.ObjectMeta) {
		return nil
	}
	if err := k.guest.GetClient().Patch(ctx, class, objectstate.LockedPatch(before)); err != nil {
		return fmt.Errorf("writing the metadata of the class: %w", err)
	}
	return nil
}

// writeToken patches and does not apply: most of a token Secret is the ignition server's or, once written, nobody's to change.
func (k *classKeeper) writeToken(ctx context.Context, inputs *hosted.Inputs, token *corev1.Secret) (err error) {
	writer, existing := k.management.GetClient(), inputs.Secrets[token.Name]
	switch {
	case token.ResourceVersion == "":
		if err = writer.Create(ctx, token.DeepCopy()); apierrors.IsAlreadyExists(err) && existing == nil {
			// The last pass made it, with another token than this one.
			err = apierrors.NewConflict(corev1.Resource("secrets"), token.Name, err)
		}
	case equality.Semantic.DeepEqual(existing, token):
		return nil
	default:
		err = writer.Patch(ctx, token.DeepCopy(), objectstate.LockedPatch(existing))
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", token.Name, err)
	}
	log.FromContext(ctx).Info("Wrote a token Secret", "secret", token.Name)
	return nil
}

// publish returns the EC2NodeClass as it then is, or nil.
func (k *classKeeper) publish(ctx context.Context, plan *nodeclass.Plan) (*awsv1.EC2NodeClass, error) {
	if plan.Published.Hash == "" {
		return plan.Existing, nil
	}
	if _, err := k.applier.Apply(ctx, plan.Published.UserData, userDataOptions(plan.Inputs, plan.Published.UserData.Name)...); err != nil {
		return nil, err
	}
	if err := k.editClass(ctx, plan.Class, func() {
		metav1.SetMetaDataAnnotation(&plan.Class.ObjectMeta, nodeclass.HashAnnotation, plan.Published.Hash)
	}); err != nil {
		return nil, err
	}
	stored, err := k.applyEC2NodeClass(ctx, plan.Class, plan.EC2NodeClass)
	if apierrors.IsInvalid(err) {
		plan.Obstacle = refusedByKarpenter(err)
		return k.applyEC2NodeClass(ctx, plan.Class, plan.RotatedOnly())
	}
	return stored, err
}

// userDataOptions claims no Secret of that name that is not ours: it belongs to a HyperShift NodePool.
func userDataOptions(inputs *hosted.Inputs, name string) []objectstate.Option {
	if existing := inputs.Secrets[name]; existing != nil && ignition.ClassOf(existing) != "" {
		return fromHyperShift()
	}
	return []objectstate.Option{objectstate.Adopt(Name)}
}

func refusedByKarpenter(err error) error {
	return condition.Refuse(v1.ReasonInvalidInput, "Karpenter does not take this spec: %v", err)
}

var maskUserData = objectstate.Sensitive(objectstate.Path{"spec", "userData"})

func (k *classKeeper) applyEC2NodeClass(ctx context.Context, class *v1.OpenshiftEC2NodeClass, wanted *awsv1.EC2NodeClass) (*awsv1.EC2NodeClass, error) {
	if wanted == nil {
		return nil, nil
	}
	result, err := k.guestApplier.Apply(ctx, wanted, fromHyperShift(maskUserData, objectstate.EventsOn(class))...)
	if err != nil {
		return nil, err
	}
	return result.Object.(*awsv1.EC2NodeClass), nil
}

// recordKubelet keeps the ConfigMap in which HyperShift's operator would look for the class's kubelet settings.
func (k *classKeeper) recordKubelet(ctx context.Context, plan *nodeclass.Plan) error {
	if plan.Invalid {
		return nil
	}
	if plan.Class.Spec.Kubelet.IsZero() {
		if err := k.deleteKubeletConfig(ctx, plan.Inputs, plan.Class.Name); err != nil {
			return err
		}
		return k.editClass(ctx, plan.Class, func() { controllerutil.RemoveFinalizer(plan.Class, nodeclass.KubeletFinalizer) })
	}
	configMap, err := ignition.KubeletConfigMap(plan.Plane, plan.Class)
	if err == nil {
		_, err = k.applier.Apply(ctx, configMap, fromHyperShift()...)
	}
	return err
}

func (k *classKeeper) deleteKubeletConfig(ctx context.Context, inputs *hosted.Inputs, class string) error {
	_, err := k.applier.Delete(ctx, &corev1.ConfigMap{ObjectMeta: inputs.Owned(karpenter.KarpenterNodeClassKubeletConfigName(class))}, fromHyperShift()...)
	return err
}

func (k *classKeeper) retire(ctx context.Context, inputs *hosted.Inputs, generations []ignition.Generation) error {
	var errs []error
	for _, generation := range generations {
		if generation.Token != nil {
			errs = append(errs, client.IgnoreNotFound(k.writeToken(ctx, inputs, ignition.ExpireToken(generation.Token, time.Now()))))
		}
		if generation.UserData != nil {
			_, err := k.applier.Delete(ctx, &corev1.Secret{ObjectMeta: inputs.Owned(generation.UserData.Name)}, fromHyperShift()...)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// remove cleans up after a class that is being deleted or, if class is nil, is gone.
func (k *classKeeper) remove(ctx context.Context, inputs *hosted.Inputs, name string, class *v1.OpenshiftEC2NodeClass) error {
	if class != nil {
		// The cache may not have one that the last pass made.
		existing, err := operator.Find[awsv1.EC2NodeClass](ctx, k.guest.GetAPIReader(), "", name)
		if existing != nil && existing.DeletionTimestamp == nil {
			err = client.IgnoreNotFound(k.guest.GetClient().Delete(ctx, existing))
		}
		if err != nil || existing != nil {
			return err // Karpenter holds it while it has nodes
		}
	}
	pool := ignition.NewPool(inputs, &v1.OpenshiftEC2NodeClass{Name: name})
	if err := errors.Join(k.retire(ctx, inputs, pool.Generations()), k.deleteKubeletConfig(ctx, inputs, name), k.syncSubnets(ctx, inputs.Plane, name)); err != nil {
		return err
	}
	if class == nil {
		return nil
	}
	return client.IgnoreNotFound(k.editClass(ctx, class, func() {
		controllerutil.RemoveFinalizer(class, nodeclass.Finalizer)
		controllerutil.RemoveFinalizer(class, nodeclass.KubeletFinalizer)
	}))
}
