package controller

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// Preview treats objects as the controllers do, through appliers that only report.
type Preview struct {
	Inputs            *hosted.Inputs
	Management, Guest *objectstate.Applier
	// GuestReader shows the hosted cluster as it is.
	GuestReader client.Reader
}

// Write reports what writing the object would change. Those without a namespace are the hosted cluster's.
func (p Preview) Write(ctx context.Context, object client.Object) (err error) {
	secret, isSecret := object.(*corev1.Secret)
	class, isClass := object.(*v1.OpenshiftEC2NodeClass)
	switch {
	case isSecret && ignition.IsToken(secret):
		_, err = p.Management.Compare(ctx, secret)
	case isSecret:
		_, err = p.Management.Apply(ctx, secret, userDataOptions(p.Inputs, secret.Name)...)
	case isClass:
		err = p.holdDefault(ctx, class)
	case object.GetNamespace() != "":
		if _, err = p.Management.Apply(ctx, object, fromHyperShift()...); meta.IsNoMatchError(err) {
			return nil // the monitor's CRD is optional
		}
	default:
		if _, err = p.Guest.Apply(ctx, object, fromHyperShift(maskUserData)...); meta.IsNoMatchError(err) {
			// The operator has yet to install the CRD.
			_, err = p.Guest.Compare(ctx, object, maskUserData)
		}
	}
	return err
}

// holdDefault compares only the spec, which is all of the default class that the operator keeps.
func (p Preview) holdDefault(ctx context.Context, wanted *v1.OpenshiftEC2NodeClass) error {
	class := &v1.OpenshiftEC2NodeClass{ObjectMeta: wanted.ObjectMeta}
	if err := p.GuestReader.Get(ctx, client.ObjectKeyFromObject(class), class); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("reading the default class: %w", err)
	}
	class.Spec = wanted.Spec
	_, err := p.Guest.Compare(ctx, class)
	return err
}

// Remove reports the objects beside the HCP that exist and would be deleted.
func (p Preview) Remove(ctx context.Context, objects []client.Object) error {
	var errs []error
	for _, object := range objects {
		_, err := p.Management.Delete(ctx, object, fromHyperShift()...)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
