// Package sim stands in for HyperShift, and for the nodes and users of a hosted cluster, in tests,
// benchmarks and the demo.
package sim

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// The images of the simulated release.
const (
	HyperkubeImage = "mirror.example/release/hyperkube:4.23"
	ProberImage    = "mirror.example/release/control-plane-operator:4.23"
)

// NewControlPlane returns a valid HCP, highly available by default.
func NewControlPlane(namespace string) *hyperv1.HostedControlPlane {
	name := strings.TrimPrefix(namespace, "clusters-")
	plane := &hyperv1.HostedControlPlane{
		Namespace: namespace, Name: name, Annotations: map[string]string{hcp.HostedClusterAnnotation: "clusters/" + name},
		Spec: hyperv1.HostedControlPlaneSpec{
			ReleaseImage: "mirror.example/release:4.23.0",
			ClusterID:    "6f1d3c1e-8a54-4c0b-9d3e-2b7a5f0c9e11",
			InfraID:      name,
			IssuerURL:    "https://kubernetes.default.svc",
			PullSecret:   corev1.LocalObjectReference{Name: "pull-secret"},
			Platform:     hyperv1.PlatformSpec{Type: hyperv1.NonePlatform},
			DNS:          hyperv1.DNSSpec{BaseDomain: "example.com"},
			Etcd: hyperv1.EtcdSpec{ManagementType: hyperv1.Managed, Managed: &hyperv1.ManagedEtcdSpec{
				Storage: hyperv1.ManagedEtcdStorageSpec{Type: hyperv1.PersistentVolumeEtcdStorage},
			}},
		},
	}
	for _, service := range []hyperv1.ServiceType{hyperv1.APIServer, hyperv1.OAuthServer, hyperv1.Konnectivity, hyperv1.Ignition} {
		plane.Spec.Services = append(plane.Spec.Services, hyperv1.ServicePublishingStrategyMapping{
			Service: service, Type: hyperv1.LoadBalancer,
		})
	}
	return plane
}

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
	for _, object := range []client.Object{kubeconfig, serving, gates, config, deployment} {
		if err := management.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %T %s: %w", object, object.GetName(), err)
		}
	}
	return nil
}

// ScaleDownStock does what HyperShift does once the HostedCluster's debug-deployments annotation names
// kube-scheduler, or with off false no longer does.
func ScaleDownStock(ctx context.Context, management client.Client, namespace string, off bool) error {
	plane, err := hcp.GetHCP(ctx, management, namespace)
	if err != nil {
		return err
	}
	annotation, replicas := "null", hcp.Replicas(plane)
	if off {
		annotation, replicas = strconv.Quote(scheduler.ComponentName), 0
	}
	patch := func(object client.Object, format string, args ...any) error {
		return management.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))
	}
	if err := patch(plane, `{"metadata":{"annotations":{%q:%s}}}`, hcp.DebugDeploymentsAnnotation, annotation); err != nil {
		return err
	}
	return patch(&appsv1.Deployment{Namespace: namespace, Name: scheduler.ComponentName}, `{"spec":{"replicas":%d}}`, replicas)
}
