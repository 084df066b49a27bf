// Package hosted turns what is in a hosted control plane's namespace into the objects of its scheduler.
// The controller and the render command both go through it.
package hosted

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// Inputs are HyperShift's objects in one namespace. All but ControlPlane may be nil.
type Inputs struct {
	ControlPlane *hyperv1.HostedControlPlane
	// Stock is the Deployment of HyperShift's own scheduler.
	Stock        *appsv1.Deployment
	Kubeconfig   *corev1.Secret
	ServingCert  *corev1.Secret
	FeatureGates *corev1.ConfigMap
	// secretsAssumed says that the Secrets are known by name, and perhaps not by content.
	secretsAssumed bool
}

// Read gathers the inputs of a namespace. Without an HCP it returns a RefusalError.
func Read(ctx context.Context, reader client.Reader, namespace string) (*Inputs, error) {
	plane, err := hcp.GetHCP(ctx, reader, namespace)
	if errors.Is(err, hcp.ErrHCPNotFound) || meta.IsNoMatchError(err) {
		return nil, condition.Refuse(v1alpha1.ReasonControlPlaneMissing,
			"namespace %s has no HostedControlPlane; a HostedScheduler goes in the namespace of one, not in that of its HostedCluster", namespace)
	} else if err != nil {
		return nil, fmt.Errorf("reading the HostedControlPlane of namespace %s: %w", namespace, err)
	}
	in := &Inputs{ControlPlane: plane}
	var errs [4]error
	in.Stock, errs[0] = operator.Find[appsv1.Deployment](ctx, reader, namespace, scheduler.ComponentName)
	in.Kubeconfig, errs[1] = operator.Find[corev1.Secret](ctx, reader, namespace, scheduler.KubeconfigSecretName)
	in.ServingCert, errs[2] = operator.Find[corev1.Secret](ctx, reader, namespace, scheduler.ServingSecretName)
	in.FeatureGates, errs[3] = operator.Find[corev1.ConfigMap](ctx, reader, namespace, FeatureGatesConfigMap)
	return in, errors.Join(errs[:]...)
}

// DigestSecrets makes Secrets that were read whole yield the same hash as in the operator's cache.
func (in *Inputs) DigestSecrets() {
	for _, secret := range []*corev1.Secret{in.Kubeconfig, in.ServingCert} {
		if secret != nil {
			digest(secret)
		}
	}
}

// AssumeSecrets takes it that the Secrets which HyperShift's scheduler mounts exist, so that rendering
// from files needs no credentials in them.
func (in *Inputs) AssumeSecrets() {
	in.secretsAssumed = true
	in.DigestSecrets()
	byName := func(name string) *corev1.Secret { return &corev1.Secret{Name: name} }
	in.Kubeconfig = cmp.Or(in.Kubeconfig, byName(scheduler.KubeconfigSecretName))
	if in.Stock != nil && slices.ContainsFunc(in.Stock.Spec.Template.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.Secret != nil && volume.Secret.SecretName == scheduler.ServingSecretName
	}) {
		in.ServingCert = cmp.Or(in.ServingCert, byName(scheduler.ServingSecretName))
	}
}
