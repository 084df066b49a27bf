package rte

import (
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	securityv1 "github.com/openshift/api/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/manifest"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
)

const (
	accountName     = "rte"
	metricsPort     = 2112
	metricsPortName = "metrics-port"
	metricsSecret   = "rte-metrics-service-cert"
	kubeletPort     = 10250
)

// Manifests are the objects that all pools share, and templates for those that each pool gets.
type Manifests struct {
	ServiceAccount     *corev1.ServiceAccount
	Role               *rbacv1.Role
	RoleBinding        *rbacv1.RoleBinding
	ClusterRole        *rbacv1.ClusterRole
	ClusterRoleBinding *rbacv1.ClusterRoleBinding
	// SecurityContextConstraints has one entry for each SELinuxPolicy, or none on plain Kubernetes.
	SecurityContextConstraints []*securityv1.SecurityContextConstraints
	Service                    *corev1.Service
	NetworkPolicies            []*networkingv1.NetworkPolicy

	// DaemonSet is a template: State names and places it, and Exporter.Update gives it a container.
	DaemonSet *appsv1.DaemonSet
	// MachineConfig is a template for the legacy SELinux policy. Only OpenShift has it.
	MachineConfig *mcfgv1.MachineConfig
}

// NewManifests returns the manifests for exporters that run in namespace.
func NewManifests(on platform.Platform, namespace string) (Manifests, error) {
	name := metav1.ObjectMeta{Namespace: namespace, Name: accountName}
	account := &corev1.ServiceAccount{ObjectMeta: name}
	mf := Manifests{
		ServiceAccount:     account,
		Role:               &rbacv1.Role{ObjectMeta: name, Rules: namespaceRules()},
		RoleBinding:        manifest.RoleBinding(name, account),
		ClusterRole:        &rbacv1.ClusterRole{Name: accountName, Rules: clusterRules()},
		ClusterRoleBinding: manifest.ClusterRoleBinding(accountName, account),
		Service:            metricsService(on, namespace),
		NetworkPolicies: manifest.Fence{
			Platform: on, Component: accountName, Namespace: namespace, Pods: PodLabels(),
			MetricsPort: metricsPort, EgressPorts: []int32{kubeletPort},
		}.Policies(),
		DaemonSet: daemonSetTemplate(on, namespace),
	}
	if on.HasOpenShiftAPIs() {
		mf.SecurityContextConstraints = []*securityv1.SecurityContextConstraints{BuiltInPolicy.constraints(account), LegacyPolicy.constraints(account)}
	}
	var err error
	if on == platform.OpenShift {
		mf.MachineConfig, err = legacyPolicyMachineConfig()
	}
	return mf, err
}

// AccessObjects returns what gives the exporters their identity and rights, in the order to apply it.
func (mf Manifests) AccessObjects() []client.Object {
	objects := []client.Object{mf.ServiceAccount, mf.Role, mf.RoleBinding, mf.ClusterRole, mf.ClusterRoleBinding}
	for _, constraints := range mf.SecurityContextConstraints {
		objects = append(objects, constraints)
	}
	return objects
}

// NetworkObjects returns the Service and the NetworkPolicies.
func (mf Manifests) NetworkObjects() []client.Object {
	objects := []client.Object{mf.Service}
	for _, policy := range mf.NetworkPolicies {
		objects = append(objects, policy)
	}
	return objects
}

// namespaceRules and clusterRules also cover the stock exporter, which runs under them until a rollout replaces it.
func namespaceRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		manifest.Rule("coordination.k8s.io", []string{"leases"}, "get", "create", "update", "delete"),
		manifest.Rule("", []string{"pods"}, "get"),
		manifest.Rule("", []string{"pods/status"}, "patch", "update"),
	}
}

func clusterRules() []rbacv1.PolicyRule {
	return append([]rbacv1.PolicyRule{
		// Only who may delete an object may change its owners, and each topology gets its Node as owner.
		manifest.Rule("topology.node.k8s.io", []string{"noderesourcetopologies"}, "get", "list", "watch", "create", "update", "delete"),
		manifest.Rule("", []string{"nodes"}, "get", "list", "watch"),
		manifest.Rule("", []string{"nodes/configz"}, "get"),
		manifest.Rule("", []string{"pods"}, "list", "watch"),
	}, manifest.DelegatedAuthRules()...)
}

func metricsService(on platform.Platform, namespace string) *corev1.Service {
	service := &corev1.Service{
		Namespace: namespace, Name: "numaresources-rte-metrics-service", Labels: PodLabels(),
		Spec: corev1.ServiceSpec{
			Selector: PodLabels(),
			Ports:    []corev1.ServicePort{{Name: metricsPortName, Protocol: corev1.ProtocolTCP, Port: metricsPort, TargetPort: intstr.FromString(metricsPortName)}},
		},
	}
	if on.HasOpenShiftAPIs() {
		service.Annotations = map[string]string{"service.beta.openshift.io/serving-cert-secret-name": metricsSecret}
	}
	return service
}
