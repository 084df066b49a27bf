package kubelet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper/qos"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Result is the kubelet's verdict on a pod.
type Result struct {
	Admitted bool
	// Reason and Message are what a refused pod's status would hold.
	Reason, Message string
	// Containers has every container of an admitted pod, init containers first, in spec order.
	Containers []Allocation
}

// Allocation is what one container was given.
type Allocation struct {
	Name string
	// Affinity is the topology manager's choice. It is empty if it made none.
	Affinity topology.ZoneSet
	CPUs     topology.CPUSet
	// Memory of a plain init container is only the part that no later container took over.
	Memory      map[corev1.ResourceName]int64
	MemoryZones topology.ZoneSet
	Devices     []Device
}

// Admit decides on a pod and, if it is admitted, starts its containers. A refused pod leaves nothing behind.
// The pod must be as an API server stores it: with requests defaulted from limits, and a UID never used before.
func (k *Kubelet) Admit(pod *corev1.Pod) Result {
	result := k.Allocate(pod)
	if result.Admitted {
		k.Start(pod.UID)
	}
	return result
}

// Allocate is Admit without Start: the pod stays in its first init container.
func (k *Kubelet) Allocate(pod *corev1.Pod) Result {
	pod = pod.DeepCopy()
	pod.Status = corev1.PodStatus{QOSClass: qos.ComputePodQOS(pod), StartTime: new(metav1.Now())}
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})

	k.admission.Lock()
	defer k.admission.Unlock()
	// The managers free whatever belongs to no active pod, this pod's earlier containers included.
	k.pods.add(podEntry{pod: pod, requests: requests, state: stateOf(pod)})
	verdict := k.topology.Admit(quietCtx, &lifecycle.PodAdmitAttributes{Pod: pod, Operation: lifecycle.AddOperation})
	if verdict.Admit && !k.config.IgnoreNodeTotals {
		verdict = k.checkTotals(requests)
	}
	if !verdict.Admit {
		k.remove(pod.UID)
		return Result{Reason: verdict.Reason, Message: verdict.Message}
	}
	result := Result{Admitted: true}
	for _, container := range containersOf(pod) {
		result.Containers = append(result.Containers, k.allocation(pod.UID, container.Name))
	}
	return result
}

// Start creates an allocated pod's containers in order, which frees the memory of its plain init containers.
func (k *Kubelet) Start(uid types.UID) {
	k.admission.Lock()
	defer k.admission.Unlock()
	for _, pod := range k.pods.active() {
		if pod.UID != uid {
			continue
		}
		for _, container := range containersOf(pod) {
			k.cpus.AddContainer(quiet, pod, &container, containerID(uid, container.Name))
			k.memory.AddContainer(quiet, pod, &container, containerID(uid, container.Name))
		}
	}
}

// Finish ends a pod whose object stays. As in a real kubelet, its CPUs and memory are freed by the next admission.
func (k *Kubelet) Finish(uid types.UID) {
	k.admission.Lock()
	defer k.admission.Unlock()
	k.pods.finish(uid)
	k.devices.release(uid)
}

// Remove forgets a pod and frees what it held. It does nothing for an unknown pod.
func (k *Kubelet) Remove(uid types.UID) {
	k.admission.Lock()
	defer k.admission.Unlock()
	k.remove(uid)
}

func (k *Kubelet) remove(uid types.UID) {
	pod := k.pods.remove(uid)
	if pod == nil {
		return
	}
	k.devices.release(uid)
	// Asking for hints is what makes the managers drop the state of pods that are gone.
	idle := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{}}}}
	k.cpus.GetTopologyHints(quiet, idle, &idle.Spec.Containers[0], lifecycle.AddOperation)
	k.memory.GetTopologyHints(quiet, idle, &idle.Spec.Containers[0], lifecycle.AddOperation)
	// The topology manager forgets its choices only for containers that it was told of.
	for _, container := range containersOf(pod) {
		k.topology.AddContainer(quiet, pod, &container, containerID(uid, container.Name))
		_ = k.topology.RemoveContainer(quiet, containerID(uid, container.Name)) // It always returns nil.
	}
}

func (k *Kubelet) allocation(uid types.UID, container string) Allocation {
	allocation := Allocation{Name: container, Devices: k.devices.heldBy(uid, container)}
	if mask := k.topology.GetAffinity(quiet, string(uid), container).NUMANodeAffinity; mask != nil {
		allocation.Affinity = topology.NewZoneSet(mask.GetBits()...)
	}
	if cpus := k.cpus.GetExclusiveCPUs(string(uid), container); !cpus.IsEmpty() {
		allocation.CPUs = cpus.List()
	}
	for _, block := range k.memory.GetMemory(quiet, string(uid), container) {
		if allocation.Memory == nil {
			allocation.Memory = map[corev1.ResourceName]int64{}
		}
		allocation.Memory[block.Type] = int64(block.Size)
		allocation.MemoryZones = topology.NewZoneSet(block.NUMAAffinity...)
	}
	return allocation
}

// Free is what the managers really have left, which is less than podresources shows after init containers.
type Free struct {
	// CPUs is empty unless the CPU manager is static.
	CPUs topology.CPUSet
	// Memory is by zone. It is empty unless the memory manager is static.
	Memory map[int]map[corev1.ResourceName]int64
}

// Free looks inside the managers.
func (k *Kubelet) Free() Free {
	k.admission.Lock()
	defer k.admission.Unlock()
	free := Free{
		CPUs:   k.cpus.State().GetDefaultCPUSet().Intersection(k.cpus.GetAllocatableCPUs()).List(),
		Memory: map[int]map[corev1.ResourceName]int64{},
	}
	for zone, state := range k.memory.State().GetMachineState() {
		free.Memory[zone] = map[corev1.ResourceName]int64{}
		for name, table := range state.MemoryMap {
			free.Memory[zone][name] = int64(table.Free)
		}
	}
	return free
}

func containersOf(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}

func containerID(pod types.UID, container string) string { return string(pod) + "/" + container }
