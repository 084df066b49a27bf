package component

import (
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

// MonitorResource returns the API of the PodMonitor.
func (s Settings) MonitorResource() schema.GroupVersionResource {
	group := "monitoring.coreos.com"
	if s.RHOBS {
		group = "monitoring.rhobs"
	}
	return schema.GroupVersionResource{Group: group, Version: "v1", Resource: "podmonitors"}
}

type podMonitor struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector  metav1.LabelSelector `json:"selector"`
		Endpoints []endpoint           `json:"podMetricsEndpoints"`
	} `json:"spec"`
}

type endpoint struct {
	Port              string    `json:"port"`
	Path              string    `json:"path"`
	Scheme            string    `json:"scheme"`
	Interval          string    `json:"interval"`
	Relabelings       []relabel `json:"relabelings,omitempty"`
	MetricRelabelings []relabel `json:"metricRelabelings,omitempty"`
}

type relabel struct {
	Action      string `json:"action"`
	TargetLabel string `json:"targetLabel"`
	Replacement string `json:"replacement"`
}

// Monitor returns the PodMonitor. It is untyped because its group is a setting.
func Monitor(plane *hosted.Plane, settings Settings) (*unstructured.Unstructured, error) {
	var rules []relabel
	if id := plane.Spec.ClusterID; id != "" {
		// To Prometheus, $ in a replacement starts a reference to a match.
		rules = []relabel{{Action: "replace", TargetLabel: "_id", Replacement: strings.ReplaceAll(id, "$", "$$")}}
	}
	typed := podMonitor{ObjectMeta: objectMeta(plane)}
	typed.Spec.Selector.MatchLabels = selector()
	typed.Spec.Endpoints = []endpoint{{Port: metricsPort, Path: "/metrics", Scheme: "http", Interval: "30s", Relabelings: rules, MetricRelabelings: rules}}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	if err != nil {
		return nil, err
	}
	monitor := &unstructured.Unstructured{Object: fields}
	monitor.SetGroupVersionKind(settings.MonitorResource().GroupVersion().WithKind("PodMonitor"))
	return monitor, nil
}
