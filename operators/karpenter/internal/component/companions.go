package component

import (
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
)

const metricsPort = "metrics"

func selector() map[string]string { return map[string]string{"app": Name} }

func objectMeta(plane *hosted.Plane) metav1.ObjectMeta {
	meta := plane.Owned(Name)
	meta.Labels = selector()
	return meta
}

// Record returns the ControlPlaneComponent, without its status.
func Record(plane *hosted.Plane) *hyperv1.ControlPlaneComponent {
	return &hyperv1.ControlPlaneComponent{ObjectMeta: objectMeta(plane)}
}

func access(plane *hosted.Plane) []client.Object {
	leases := func(names []string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"}, ResourceNames: names, Verbs: verbs}
	}
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: objectMeta(plane)},
		&rbacv1.Role{ObjectMeta: objectMeta(plane), Rules: []rbacv1.PolicyRule{
			leases(nil, "get", "watch", "create"), leases([]string{"karpenter-leader-election"}, "patch", "update"),
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: objectMeta(plane),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: Name}},
		},
	}
}
