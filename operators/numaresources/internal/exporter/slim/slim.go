// Package slim has the few fields of Pods and Nodes that the exporter reads. Importing
// k8s.io/api/core/v1 links the code of all its types, a sixth of the exporter's memory.
package slim

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Pod is part of a core/v1 Pod. Spec and Status are read-only: copies share them.
type Pod struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		InitContainers []Container `json:"initContainers"`
		Containers     []Container `json:"containers"`
	} `json:"spec"`
	Status struct {
		Phase     string       `json:"phase"`
		QOSClass  string       `json:"qosClass"`
		StartTime *metav1.Time `json:"startTime"`
	} `json:"status"`
}

// Container is part of a core/v1 Container.
type Container struct {
	Resources struct {
		Limits map[string]resource.Quantity `json:"limits"`
	} `json:"resources"`
}

// DeepCopyObject implements runtime.Object.
func (p *Pod) DeepCopyObject() runtime.Object {
	clone := *p
	p.DeepCopyInto(&clone.ObjectMeta)
	return &clone
}

// Node is part of a core/v1 Node. Status is read-only: copies share it.
type Node struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Status struct {
		Addresses []struct {
			Type    string `json:"type"`
			Address string `json:"address"`
		} `json:"addresses"`
		DaemonEndpoints struct {
			KubeletEndpoint struct {
				Port int32 `json:"Port"` // The API's one capitalized key.
			} `json:"kubeletEndpoint"`
		} `json:"daemonEndpoints"`
	} `json:"status"`
}

// Address returns the Node's first address of a type, such as InternalIP, or "".
func (n *Node) Address(kind string) string {
	for _, address := range n.Status.Addresses {
		if address.Type == kind {
			return address.Address
		}
	}
	return ""
}

// DeepCopyObject implements runtime.Object.
func (n *Node) DeepCopyObject() runtime.Object {
	clone := *n
	n.DeepCopyInto(&clone.ObjectMeta)
	return &clone
}

// List is a PodList or a NodeList. Items are read-only: copies share them.
type List[T Pod | Node] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []T `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (l *List[T]) DeepCopyObject() runtime.Object {
	clone := *l
	l.DeepCopyInto(&clone.ListMeta)
	return &clone
}
