// Package sim stands in for HyperShift, and for the nodes and users of a hosted cluster, in tests,
// benchmarks and the demo.
package sim

import (
	"context"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

// The images of the simulated release.
const (
	HyperkubeImage = "mirror.example/release/hyperkube:4.23"
	ProberImage    = "mirror.example/release/control-plane-operator:4.23"
)

// StockScheduler returns the ConfigMap and Deployment that HyperShift writes for an HCP.
func StockScheduler(plane *hyperv1.HostedControlPlane) (*corev1.ConfigMap, *appsv1.Deployment, error) {
	images := scheduler.Images{scheduler.HyperkubeImageKey: HyperkubeImage, scheduler.AvailabilityProberImageKey: ProberImage}
	params, err := scheduler.NewKubeSchedulerParams(plane, images, true)
	if err != nil {
		return nil, nil, err
	}
	params.SetProbes("/livez", "")
	params.ReadinessProbe = nil
	meta := metav1.ObjectMeta{Namespace: plane.Namespace, Name: scheduler.ComponentName}
	config, deployment := &corev1.ConfigMap{ObjectMeta: meta}, &appsv1.Deployment{ObjectMeta: meta}
	if err := scheduler.ReconcileConfig(config, params.OwnerRef, params.SchedulerProfile()); err != nil {
		return nil, nil, err
	}
	input := params.DeploymentInput(config)
	input.ServingCert = &corev1.Secret{Name: scheduler.ServingSecretName}
	return config, deployment, scheduler.ReconcileDeployment(deployment, input)
}

// renderedGates returns the ConfigMap in which HyperShift keeps the release's default gates.
func renderedGates(namespace string) (*corev1.ConfigMap, error) {
	var set configv1.FeatureGateDetails
	for _, setting := range new(scheduler.KubeSchedulerParams).FeatureGates() {
		name, value, _ := strings.Cut(setting, "=")
		if gate := (configv1.FeatureGateAttributes{Name: configv1.FeatureGateName(name)}); value == "true" {
			set.Enabled = append(set.Enabled, gate)
		} else {
			set.Disabled = append(set.Disabled, gate)
		}
	}
	text, err := yaml.Marshal(configv1.FeatureGate{Status: configv1.FeatureGateStatus{FeatureGates: []configv1.FeatureGateDetails{set}}})
	return &corev1.ConfigMap{
		Namespace: namespace, Name: hosted.FeatureGatesConfigMap,
		Data: map[string]string{"feature-gate.yaml": string(text)},
	}, err
}

// Credentials are the contents of the Secrets that HyperShift makes for the scheduler.
type Credentials struct {
	Kubeconfig, Certificate, Key []byte
}

// NewCredentials returns a fresh serving certificate, and a kubeconfig for user system:kube-scheduler
// of the guest that names the API server as HyperShift's does.
func NewCredentials(guest *testenv.Cluster) (Credentials, error) {
	var credentials Credentials
	user, err := guest.UserConfig("system:kube-scheduler")
	if err != nil {
		return credentials, err
	}
	user.Host, user.ServerName = hcp.APIServerURL(hyperv1.NonePlatform), "localhost" // the name in the guest's certificate
	if credentials.Kubeconfig, err = testenv.KubeconfigFor(user, ""); err != nil {
		return credentials, err
	}
	credentials.Certificate, credentials.Key, err = certutil.GenerateSelfSignedCertKey(scheduler.ComponentName, nil, nil)
	return credentials, err
}

// Secrets returns the kubeconfig's Secret and the certificate's.
func (c Credentials) Secrets(namespace string) (kubeconfig, serving *corev1.Secret) {
	kubeconfig = &corev1.Secret{
		Namespace: namespace, Name: scheduler.KubeconfigSecretName,
		Data: map[string][]byte{scheduler.KubeconfigKey: c.Kubeconfig},
	}
	serving = &corev1.Secret{
		Namespace: namespace, Name: scheduler.ServingSecretName,
		Data: map[string][]byte{corev1.TLSCertKey: c.Certificate, corev1.TLSPrivateKeyKey: c.Key},
	}
	return kubeconfig, serving
}

// CreateControlPlane creates an HCP in its existing namespace, with all that HyperShift writes for its scheduler.
func CreateControlPlane(ctx context.Context, management client.Client, plane *hyperv1.HostedControlPlane, credentials Credentials) error {
	if err := management.Create(ctx, plane); err != nil {
		return fmt.Errorf("creating HostedControlPlane %s: %w", plane.Name, err)
	}
	config, deployment, err := StockScheduler(plane)
	if err != nil {
		return err
	}
	kubeconfig, serving := credentials.Secrets(plane.Namespace)
	gates, err := renderedGates(plane.Namespace)
	if err != nil {
		return err
	}
	return testenv.CreateAll(ctx, management, kubeconfig, serving, gates, config, deployment)
}

// ScaleDownStock has HyperShift stop its own scheduler, or with off false run it again.
func ScaleDownStock(ctx context.Context, management client.Client, namespace string, off bool) error {
	if off {
		return hypershift.ScaleDown(ctx, management, namespace, scheduler.ComponentName)
	}
	plane, err := hcp.GetHCP(ctx, management, namespace)
	if err != nil {
		return err
	}
	return hypershift.ScaleUp(ctx, management, namespace, scheduler.ComponentName, hcp.Replicas(plane))
}
