// Package manifest builds the pieces that the exporter's and the scheduler's objects have in common.
package manifest

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
)

// PriorityClass keeps our pods from being evicted before the workloads that depend on them.
const PriorityClass = "system-node-critical"

// PodAnnotations returns what each of our pods carries. With workload partitioning, it keeps them on the reserved CPUs.
func PodAnnotations(on platform.Platform) map[string]string {
	annotations := map[string]string{}
	if on.HasOpenShiftAPIs() {
		annotations["target.workload.openshift.io/management"] = `{"effect": "PreferredDuringScheduling"}`
	}
	return annotations
}

// Confined returns a security context with no capability, no way to gain one and a read-only image.
func Confined() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		ReadOnlyRootFilesystem:   new(true),
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

// Probe returns an HTTP probe of a named port.
func Probe(scheme corev1.URIScheme, port, path string) *corev1.Probe {
	return &corev1.Probe{
		HTTPGet:        &corev1.HTTPGetAction{Scheme: scheme, Port: intstr.FromString(port), Path: path},
		TimeoutSeconds: 5,
	}
}

// Rule returns a rule for resources of one API group.
func Rule(group string, resources []string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: verbs}
}

// DelegatedAuthRules let a server ask the API server who may read its metrics.
func DelegatedAuthRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		Rule("authentication.k8s.io", []string{"tokenreviews"}, "create"),
		Rule("authorization.k8s.io", []string{"subjectaccessreviews"}, "create"),
	}
}

// RoleBinding binds a Role of the same name and namespace as the binding.
func RoleBinding(role metav1.ObjectMeta, account *corev1.ServiceAccount) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: role,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name},
		Subjects:   subjects(account),
	}
}

// ClusterRoleBinding binds the ClusterRole of the same name as the binding.
func ClusterRoleBinding(name string, account *corev1.ServiceAccount) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		Name:     name,
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
		Subjects: subjects(account),
	}
}

func subjects(account *corev1.ServiceAccount) []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}}
}

// Fence describes the traffic of one set of pods.
type Fence struct {
	Platform platform.Platform
	// Component is part of each policy's name.
	Component, Namespace string
	Pods                 map[string]string
	MetricsPort          int32
	// EgressPorts are needed besides the API server's.
	EgressPorts []int32
}

// Policies deny all of the pods' traffic but scrapes coming in and API calls going out.
func (f Fence) Policies() []*networkingv1.NetworkPolicy {
	policy := func(name string, types ...networkingv1.PolicyType) *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{
			Namespace: f.Namespace, Name: name,
			Spec: networkingv1.NetworkPolicySpec{PodSelector: metav1.LabelSelector{MatchLabels: f.Pods}, PolicyTypes: types},
		}
	}
	deny := policy(f.Component+"-default-deny-all", networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
	egress := policy(f.Component+"-egress-to-api-server", networkingv1.PolicyTypeEgress)
	egress.Spec.Egress = []networkingv1.NetworkPolicyEgressRule{{Ports: f.egressPorts()}}
	ingress := policy("ingress-to-"+f.Component+"-metrics", networkingv1.PolicyTypeIngress)
	ingress.Spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{Ports: ports(corev1.ProtocolTCP, f.MetricsPort)}}
	return []*networkingv1.NetworkPolicy{deny, egress, ingress}
}

func (f Fence) egressPorts() []networkingv1.NetworkPolicyPort {
	if f.Platform == platform.OpenShift {
		return ports(corev1.ProtocolTCP, append([]int32{6443}, f.EgressPorts...)...)
	}
	// Elsewhere the API server may listen on any port, and some providers give pods its DNS name.
	return append(ports(corev1.ProtocolUDP, 53), networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP)})
}

func ports(protocol corev1.Protocol, numbers ...int32) []networkingv1.NetworkPolicyPort {
	var list []networkingv1.NetworkPolicyPort
	for _, number := range numbers {
		list = append(list, networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(number))})
	}
	return list
}
