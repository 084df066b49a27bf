package kubelet

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Config describes one node.
type Config struct {
	Name    string
	Machine Machine
	// Settings that are empty have the kubelet's defaults, which pin nothing.
	Settings topology.Settings
	// ReservedCPUs are kept for the system. The static CPU manager needs at least one.
	ReservedCPUs []int
	// ReservedMemory is the bytes kept for the system, by zone. The static memory manager needs some.
	ReservedMemory map[int]int64
	// MaxPods is 250 if unset.
	MaxPods int64
	// IgnoreNodeTotals skips the check that a pod fits the node's allocatable resources,
	// so that the resource managers alone decide.
	IgnoreNodeTotals bool
	// ListsFinishedPods makes podresources answer as kubelets before 1.34 do.
	ListsFinishedPods bool
}

// TwoZones returns a node that pins CPUs and memory under single-numa-node. It has two sockets
// of 8 cores with 2 threads and 32 GiB. One core and 1 GiB of each are reserved, so each zone
// has 14 CPUs and 31 GiB to give.
func TwoZones(name string) Config {
	return Config{
		Name: name,
		Machine: Machine{
			Zones:          []Zone{{Socket: 0, Cores: 8, Memory: 32 * GiB}, {Socket: 1, Cores: 8, Memory: 32 * GiB}},
			ThreadsPerCore: 2,
		},
		Settings: topology.Settings{
			TopologyManagerPolicy: topology.PolicySingleNUMANode,
			CPUManagerPolicy:      topology.CPUPolicyStatic,
			MemoryManagerPolicy:   topology.MemoryPolicyStatic,
		},
		ReservedCPUs:   []int{0, 8, 16, 24},
		ReservedMemory: map[int]int64{0: GiB, 1: GiB},
	}
}

// PinnedPod returns a Guaranteed pod in namespace default, with a new UID and one container.
func PinnedPod(name string, cpus, memory int64) *corev1.Pod {
	return &corev1.Pod{
		Namespace: metav1.NamespaceDefault, Name: name, UID: uuid.NewUUID(),
		Spec: corev1.PodSpec{Containers: []corev1.Container{PinnedContainer("app", cpus, memory)}},
	}
}

// PinnedContainer returns a container whose requests equal its limits.
func PinnedContainer(name string, cpus, memory int64) corev1.Container {
	resources := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(cpus, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI),
	}
	return corev1.Container{
		Name:      name,
		Image:     "localhost/workload",
		Resources: corev1.ResourceRequirements{Requests: resources, Limits: resources.DeepCopy()},
	}
}
