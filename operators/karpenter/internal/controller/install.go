package controller

import (
	"context"
	"errors"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
)

// setUpInstall keeps the hosted cluster's CRDs and admission policy. It has one worker, and watches nothing that needs them.
func (s *session) setUpInstall() error {
	edited := predicate.GenerationChangedPredicate{}
	return s.newController("install", 1).
		WatchesRawSource(s.inManagement(hosted.BlankPlane(), to(guest.CRDNames...), predicate.Funcs{UpdateFunc: never})).
		WatchesRawSource(s.planeEdits(to(guest.PolicyName))).
		WatchesRawSource(s.inGuest(metadataOf(crdKind), &handler.EnqueueRequestForObject{}, withName(guest.CRDNames...), edited)).
		WatchesRawSource(s.inGuest(&admissionv1.ValidatingAdmissionPolicy{}, to(guest.PolicyName), edited)).
		WatchesRawSource(s.inGuest(&admissionv1.ValidatingAdmissionPolicyBinding{}, to(guest.PolicyName), edited)).
		Complete(s.withPlane(s.install))
}

func (s *session) install(ctx context.Context, plane *hosted.Plane, name string) (time.Duration, error) {
	if name != guest.PolicyName {
		crd, err := guest.CRD(name)
		if err != nil {
			return 0, err
		}
		apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&crd.Spec)
		return 0, holdSpec(ctx, s, crd, func(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinitionSpec { return &crd.Spec })
	}
	if plane.ClassesOverridden() {
		return 0, nil
	}
	return 0, errors.Join(
		holdSpec(ctx, s, guest.Policy(), func(policy *admissionv1.ValidatingAdmissionPolicy) *admissionv1.ValidatingAdmissionPolicySpec { return &policy.Spec }),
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
	return s.guest.GetClient().Patch(ctx, stored, lockedPatch(before))
}
