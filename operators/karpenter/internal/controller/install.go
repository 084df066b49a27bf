package controller

import (
	"context"
	"errors"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// setUpInstall keeps the hosted cluster's CRDs and admission policy. It has a cache of its own, because
// a controller waits for all of a cache, and the other one cannot fill until the CRDs exist.
func (s *session) setUpInstall() error {
	installed, err := cache.New(s.guest.GetConfig(), cache.Options{
		HTTPClient: s.guest.GetHTTPClient(), Scheme: s.guest.GetScheme(), Mapper: s.guest.GetRESTMapper(), DefaultTransform: trimGuestObject,
		ByObject: map[client.Object]cache.ByObject{
			&admissionv1.ValidatingAdmissionPolicy{}:        {Field: operator.Named(guest.PolicyName)},
			&admissionv1.ValidatingAdmissionPolicyBinding{}: {Field: operator.Named(guest.BindingName)},
		},
	})
	if err != nil {
		return err
	}
	edits := func(kind client.Object, events handler.EventHandler, filters ...predicate.Predicate) source.Source {
		return source.Kind(installed, kind, events, append(filters, predicate.GenerationChangedPredicate{})...)
	}
	return errors.Join(s.management.Add(installed), s.newController("install", 1).
		WatchesRawSource(s.inManagement(hosted.BlankPlane(), to(guest.CRDNames...), predicate.Funcs{UpdateFunc: never})).
		WatchesRawSource(s.planeEdits(to(guest.PolicyName))).
		WatchesRawSource(edits(metadataOf(crdKind), &handler.EnqueueRequestForObject{}, withName(guest.CRDNames...))).
		WatchesRawSource(edits(&admissionv1.ValidatingAdmissionPolicy{}, to(guest.PolicyName))).
		WatchesRawSource(edits(&admissionv1.ValidatingAdmissionPolicyBinding{}, to(guest.PolicyName))).
		Complete(s.withPlane(s.install)))
}

func (s *session) install(ctx context.Context, plane *hosted.Plane, name string) (time.Duration, error) {
	if name != guest.PolicyName {
		crd, err := guest.CRD(name)
		if err != nil {
			return 0, err
		}
		apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&crd.Spec)
		return 0, holdSpec(ctx, s, crd, func(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinitionSpec {
			return &crd.Spec
		})
	}
	if plane.ClassesOverridden() {
		return 0, nil
	}
	return 0, errors.Join(
		holdSpec(ctx, s, guest.Policy(), func(policy *admissionv1.ValidatingAdmissionPolicy) *admissionv1.ValidatingAdmissionPolicySpec {
			return &policy.Spec
		}),
		holdSpec(ctx, s, guest.Binding(), func(binding *admissionv1.ValidatingAdmissionPolicyBinding) *admissionv1.ValidatingAdmissionPolicyBindingSpec {
			return &binding.Spec
		}),
	)
}

// holdSpec applies an object and then takes out of its spec what others have added, which an apply leaves:
// one more match condition would turn the policy off.
func holdSpec[T client.Object, Spec any](ctx context.Context, s *session, wanted T, specOf func(T) *Spec) error {
	result, err := s.guestApplier.Apply(ctx, wanted, fromHyperShift()...)
	if err != nil {
		return err
	}
	stored := result.Object.(T)
	if equality.Semantic.DeepEqual(specOf(stored), specOf(wanted)) {
		return nil
	}
	before := stored.DeepCopyObject().(client.Object)
	*specOf(stored) = *specOf(wanted)
	return s.guest.GetClient().Patch(ctx, stored, objectstate.LockedPatch(before))
}
