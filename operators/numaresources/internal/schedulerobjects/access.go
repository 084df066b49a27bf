package schedulerobjects

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/manifest"
)

const roleName = "topology-aware-scheduler"

func access(account *corev1.ServiceAccount) []client.Object {
	election := metav1.ObjectMeta{Namespace: account.Namespace, Name: roleName + "-leader-elect"}
	ownLease := manifest.Rule("coordination.k8s.io", []string{"leases"}, "get", "update")
	ownLease.ResourceNames = []string{LeaseName}

	// kube-scheduler reads from this Role's ConfigMap how to authenticate those who scrape it.
	authentication := manifest.RoleBinding(metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication-reader"}, account)
	authentication.Name = roleName + "-authentication-reader"

	return []client.Object{
		account,
		&rbacv1.ClusterRole{Name: roleName, Rules: clusterRules()},
		manifest.ClusterRoleBinding(roleName, account),
		&rbacv1.Role{ObjectMeta: election, Rules: []rbacv1.PolicyRule{manifest.Rule("coordination.k8s.io", []string{"leases"}, "create"), ownLease}},
		manifest.RoleBinding(election, account),
		authentication,
	}
}

// clusterRules are what kube-scheduler's default plugins need, and the topologies with their exporters' Leases.
func clusterRules() []rbacv1.PolicyRule {
	read := func(group string, resources ...string) rbacv1.PolicyRule {
		return manifest.Rule(group, resources, "get", "list", "watch")
	}
	return append([]rbacv1.PolicyRule{
		read("", "namespaces", "nodes", "persistentvolumeclaims", "persistentvolumes", "pods", "replicationcontrollers", "services"),
		read("apps", "replicasets", "statefulsets"),
		read("coordination.k8s.io", "leases"),
		read("policy", "poddisruptionbudgets"),
		read("resource.k8s.io", "deviceclasses", "devicetaintrules", "resourceclaims", "resourceslices"),
		read("storage.k8s.io", "csidrivers", "csinodes", "csistoragecapacities", "storageclasses", "volumeattachments"),
		read("topology.node.k8s.io", "noderesourcetopologies"),
		manifest.Rule("", []string{"bindings", "pods/binding"}, "create"),
		manifest.Rule("", []string{"pods"}, "delete"),
		manifest.Rule("", []string{"persistentvolumeclaims", "persistentvolumes", "pods/finalizers", "pods/status"}, "patch", "update"),
		manifest.Rule("resource.k8s.io", []string{"resourceclaims"}, "create", "delete"),
		manifest.Rule("resource.k8s.io", []string{"resourceclaims", "resourceclaims/binding", "resourceclaims/status"}, "patch", "update"),
		{APIGroups: []string{"", "events.k8s.io"}, Resources: []string{"events"}, Verbs: []string{"create", "patch", "update"}},
	}, manifest.DelegatedAuthRules()...)
}
