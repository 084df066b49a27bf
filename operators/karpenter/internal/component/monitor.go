package component

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
)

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
	Port              string               `json:"port"`
	Path              string               `json:"path"`
	Scheme            string               `json:"scheme"`
	Interval          string               `json:"interval"`
	Relabelings       []monitoring.Relabel `json:"relabelings,omitempty"`
	MetricRelabelings []monitoring.Relabel `json:"metricRelabelings,omitempty"`
}

// Monitor returns the PodMonitor. It is untyped because its group is a setting.
func Monitor(plane *hosted.Plane, settings Settings) (*unstructured.Unstructured, error) {
	rules := monitoring.WithClusterID(plane.Spec.ClusterID)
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
