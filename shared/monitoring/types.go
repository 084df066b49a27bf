// Package monitoring holds the few fields of the Prometheus operator's ServiceMonitor that the operators write.
//
// +kubebuilder:object:generate=true
package monitoring

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate controller-gen object paths=.

// GroupVersion is the Prometheus operator's API.
var GroupVersion = schema.GroupVersion{Group: "monitoring.coreos.com", Version: "v1"}

// AddToScheme registers ServiceMonitor.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ServiceMonitor{}, &ServiceMonitorList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// ServiceMonitor has Prometheus scrape the pods behind a Service.
//
// +kubebuilder:object:root=true
type ServiceMonitor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ServiceMonitorSpec `json:"spec"`
}

// ServiceMonitorList is a list of ServiceMonitors.
//
// +kubebuilder:object:root=true
type ServiceMonitorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ServiceMonitor `json:"items"`
}

// ServiceMonitorSpec picks Services in the monitor's own namespace.
type ServiceMonitorSpec struct {
	Selector  metav1.LabelSelector `json:"selector"`
	Endpoints []Endpoint           `json:"endpoints"`
}

// Endpoint is one path to scrape.
type Endpoint struct {
	Port              string    `json:"port"`
	Scheme            string    `json:"scheme"`
	Path              string    `json:"path"`
	TLSConfig         TLSConfig `json:"tlsConfig"`
	BearerTokenFile   string    `json:"bearerTokenFile,omitempty"`
	Relabelings       []Relabel `json:"relabelings,omitempty"`
	MetricRelabelings []Relabel `json:"metricRelabelings,omitempty"`
}

// TLSConfig is how Prometheus and the pod check each other.
type TLSConfig struct {
	CA                 Source                   `json:"ca,omitzero"`
	CAFile             string                   `json:"caFile,omitempty"`
	Cert               Source                   `json:"cert,omitzero"`
	KeySecret          corev1.SecretKeySelector `json:"keySecret,omitzero"`
	ServerName         string                   `json:"serverName,omitempty"`
	InsecureSkipVerify bool                     `json:"insecureSkipVerify,omitempty"`
}

// Source is a key of a Secret or of a ConfigMap.
type Source struct {
	Secret    *corev1.SecretKeySelector    `json:"secret,omitempty"`
	ConfigMap *corev1.ConfigMapKeySelector `json:"configMap,omitempty"`
}

// Relabel sets a label.
type Relabel struct {
	Action      string `json:"action"`
	TargetLabel string `json:"targetLabel"`
	Replacement string `json:"replacement"`
}
