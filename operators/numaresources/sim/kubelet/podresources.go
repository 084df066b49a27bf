package kubelet

import (
	"encoding/json"
	"errors"
	"fmt"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/k8stopologyawareschedwg/podfingerprint"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	podresourcesv1 "k8s.io/kubelet/pkg/apis/podresources/v1"
	"k8s.io/kubernetes/pkg/kubelet/apis/podresources"
	memorystate "k8s.io/kubernetes/pkg/kubelet/cm/memorymanager/state"
	cmqos "k8s.io/kubernetes/pkg/kubelet/cm/qos"
	"k8s.io/utils/cpuset"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/slim"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Topology returns what the exporter would publish now, at its defaults and with /configz to read.
// It has no Lease. The state passes through the real podresources server and the exporter's own code.
func (k *Kubelet) Topology() *nrtv1alpha2.NodeResourceTopology {
	node, err := scan.Build(k.ScanInput())
	if err != nil {
		panic(fmt.Sprintf("the simulated kubelet of %s disagrees with its own machine: %v", k.config.Name, err))
	}
	return node.Encode()
}

// ScanInput returns what Topology passes to scan.Build, for callers that want other options or a config.
func (k *Kubelet) ScanInput() scan.Input {
	k.admission.Lock()
	defer k.admission.Unlock()
	// Called directly, these two have no way to fail.
	allocatable, _ := k.podResources.GetAllocatableResources(quietCtx, &podresourcesv1.AllocatableResourcesRequest{})
	list, _ := k.podResources.List(quietCtx, &podresourcesv1.ListPodResourcesRequest{})

	states := map[types.NamespacedName]scan.PodState{}
	for _, entry := range k.pods.all() {
		states[types.NamespacedName{Namespace: entry.pod.Namespace, Name: entry.pod.Name}] = entry.state
	}
	return scan.Input{
		NodeName: k.config.Name, FingerprintMethod: podfingerprint.MethodWithExclusiveResources,
		Machine:     k.layout,
		Kubelet:     topology.Kubelet{Settings: k.config.Settings, Source: topology.SourceConfigz, OptionsKnown: true},
		Allocatable: allocatable,
		Listed:      list.PodResources,
		States:      states,
	}
}

// stateOf gives the pod to the exporter's code as an API server would.
func stateOf(pod *corev1.Pod) scan.PodState {
	var received slim.Pod
	sent, err := json.Marshal(pod)
	if err := errors.Join(err, json.Unmarshal(sent, &received)); err != nil {
		panic(fmt.Sprintf("pod %s does not survive JSON: %v", pod.Name, err))
	}
	return scan.StateOf(&received)
}

func newPodResourcesServer(k *Kubelet) podresourcesv1.PodResourcesListerServer {
	p := providers{k}
	return podresources.NewV1PodResourcesServer(quietCtx, podresources.PodResourcesProviders{Pods: p, Devices: p, Cpus: p, Memory: p, DynamicResources: p})
}

// providers connect the podresources server to the managers, as the kubelet's container manager does.
type providers struct{ k *Kubelet }

func (p providers) GetPods() []*corev1.Pod       { return p.k.pods.list(true) }
func (p providers) GetActivePods() []*corev1.Pod { return p.k.pods.list(p.k.config.ListsFinishedPods) }

func (p providers) GetPodByName(namespace, name string) (*corev1.Pod, bool) {
	for _, pod := range p.GetPods() {
		if pod.Namespace == namespace && pod.Name == name {
			return pod, true
		}
	}
	return nil, false
}

func (p providers) GetCPUs(pod *corev1.Pod, container *corev1.Container) []int64 {
	if p.k.cpus.GetResourceIsolationLevel(pod, container) != cmqos.ResourceIsolationContainer {
		return nil
	}
	return cpuIDs(p.k.cpus.GetExclusiveCPUs(string(pod.UID), container.Name))
}

func (p providers) GetPodCPUs(uid string) []int64 { return cpuIDs(p.k.cpus.GetPodCPUs(uid)) }
func (p providers) GetAllocatableCPUs() []int64   { return cpuIDs(p.k.cpus.GetAllocatableCPUs()) }

func (p providers) GetMemory(logger klog.Logger, pod *corev1.Pod, container *corev1.Container) []*podresourcesv1.ContainerMemory {
	if p.k.memory.GetResourceIsolationLevel(pod, container) != cmqos.ResourceIsolationContainer {
		return nil
	}
	return memoryBlocks(p.k.memory.GetMemory(logger, string(pod.UID), container.Name))
}

func (p providers) GetPodMemory(_ klog.Logger, uid string) []*podresourcesv1.ContainerMemory {
	return memoryBlocks(p.k.memory.GetPodMemory(uid))
}

func (p providers) GetAllocatableMemory(logger klog.Logger) []*podresourcesv1.ContainerMemory {
	return memoryBlocks(p.k.memory.GetAllocatableMemory(logger))
}

func (p providers) UpdateAllocatedDevices(klog.Logger) {}

func (p providers) GetDevices(uid, container string) []*podresourcesv1.ContainerDevices {
	return deviceEntries(p.k.devices.heldBy(types.UID(uid), container))
}

func (p providers) GetAllocatableDevices(klog.Logger) []*podresourcesv1.ContainerDevices {
	return deviceEntries(p.k.devices.all())
}

func (p providers) GetDynamicResources(klog.Logger, *corev1.Pod, *corev1.Container) []*podresourcesv1.DynamicResource {
	return nil
}

// cpuIDs are in random order, as a real kubelet's are.
func cpuIDs(set cpuset.CPUSet) []int64 {
	ids := make([]int64, 0, set.Size())
	for _, id := range set.UnsortedList() {
		ids = append(ids, int64(id))
	}
	return ids
}

func memoryBlocks(blocks []memorystate.Block) []*podresourcesv1.ContainerMemory {
	var entries []*podresourcesv1.ContainerMemory
	for _, block := range blocks {
		entries = append(entries, &podresourcesv1.ContainerMemory{MemoryType: string(block.Type), Size: block.Size, Topology: topologyInfo(block.NUMAAffinity...)})
	}
	return entries
}

// deviceEntries has the real kubelet's shape: one entry for each zone of each device.
func deviceEntries(devices []Device) []*podresourcesv1.ContainerDevices {
	var entries []*podresourcesv1.ContainerDevices
	for _, device := range devices {
		add := func(info *podresourcesv1.TopologyInfo) {
			entries = append(entries, &podresourcesv1.ContainerDevices{ResourceName: string(device.Resource), DeviceIds: []string{device.ID}, Topology: info})
		}
		if device.Unhealthy {
			continue
		}
		if device.Zones == 0 {
			add(nil)
		}
		for zone := range device.Zones.All() {
			add(topologyInfo(zone))
		}
	}
	return entries
}

func topologyInfo(zones ...int) *podresourcesv1.TopologyInfo {
	info := &podresourcesv1.TopologyInfo{}
	for _, zone := range zones {
		info.Nodes = append(info.Nodes, &podresourcesv1.NUMANode{ID: int64(zone)})
	}
	return info
}
