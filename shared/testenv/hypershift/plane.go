package hypershift

import (
	"context"
	"strconv"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// NewControlPlane returns a valid HCP on no platform, highly available by default.
func NewControlPlane(namespace string) *hyperv1.HostedControlPlane {
	name := strings.TrimPrefix(namespace, ClustersNamespace+"-")
	plane := &hyperv1.HostedControlPlane{
		Namespace: namespace, Name: name, Annotations: map[string]string{hcp.HostedClusterAnnotation: ClustersNamespace + "/" + name},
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

// ScaleDown does what HyperShift does once the HostedCluster's debug-deployments annotation names a Deployment.
func ScaleDown(ctx context.Context, management client.Client, namespace, deployment string) error {
	return scale(ctx, management, namespace, deployment, strconv.Quote(deployment), 0)
}

// ScaleUp does what it does once that annotation is gone.
func ScaleUp(ctx context.Context, management client.Client, namespace, deployment string, replicas int32) error {
	return scale(ctx, management, namespace, deployment, "null", replicas)
}

func scale(ctx context.Context, management client.Client, namespace, deployment, annotation string, replicas int32) error {
	plane, err := hcp.GetHCP(ctx, management, namespace)
	if err != nil {
		return err
	}
	patch := func(object client.Object, format string, args ...any) error {
		return management.Patch(ctx, object, testenv.MergePatch(format, args...))
	}
	if err := patch(plane, `{"metadata":{"annotations":{%q:%s}}}`, hcp.DebugDeploymentsAnnotation, annotation); err != nil {
		return err
	}
	return patch(&appsv1.Deployment{Namespace: namespace, Name: deployment}, `{"spec":{"replicas":%d}}`, replicas)
}
