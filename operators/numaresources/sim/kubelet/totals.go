package kubelet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

func (k *Kubelet) reserved() corev1.ResourceList {
	var memory int64
	for _, size := range k.config.ReservedMemory {
		memory += size
	}
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(int64(len(k.config.ReservedCPUs)), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI),
	}
}

// Totals returns the capacity and allocatable resources of the node's status.
func (k *Kubelet) Totals() (capacity, allocatable corev1.ResourceList) {
	all := map[corev1.ResourceName]int64{corev1.ResourcePods: cmp.Or(k.config.MaxPods, 250), corev1.ResourceEphemeralStorage: 100 * GiB}
	withheld := map[corev1.ResourceName]int64{}
	for name, quantity := range k.reserved() {
		withheld[name] = quantity.Value()
	}
	for id, zone := range k.layout {
		all[corev1.ResourceCPU] += int64(k.config.Machine.Zones[id].Cores * max(k.config.Machine.ThreadsPerCore, 1))
		for name, size := range zone.Memory {
			all[corev1.ResourceName(name)] += size
			if name != topology.ResourceMemory {
				withheld[corev1.ResourceMemory] += size
			}
		}
	}
	for _, device := range k.devices.all() {
		all[device.Resource]++
		if device.Unhealthy {
			withheld[device.Resource]++
		}
	}
	capacity, allocatable = corev1.ResourceList{}, corev1.ResourceList{}
	for name, total := range all {
		capacity[name] = *resource.NewQuantity(total, resource.DecimalSI)
		allocatable[name] = *resource.NewQuantity(total-withheld[name], resource.DecimalSI)
	}
	return capacity, allocatable
}

// checkTotals refuses the newest pod if it overfills the node. Like the real check,
// it runs after the managers' and passes over resources that the node does not list.
func (k *Kubelet) checkTotals(requests corev1.ResourceList) lifecycle.PodAdmitResult {
	used := map[corev1.ResourceName]int64{}
	for _, entry := range k.pods.all() {
		if entry.state.Finished {
			continue
		}
		used[corev1.ResourcePods] += 1000
		for name, quantity := range entry.requests {
			used[name] += quantity.MilliValue()
		}
	}
	_, allocatable := k.Totals()
	for _, name := range append([]corev1.ResourceName{corev1.ResourcePods}, slices.Sorted(maps.Keys(requests))...) {
		if limit, listed := allocatable[name]; listed && used[name] > limit.MilliValue() {
			return lifecycle.PodAdmitResult{
				Reason:  lifecycle.InsufficientResourcePrefix + string(name),
				Message: fmt.Sprintf("the node's pods would need more than its %s of %s", limit.String(), name),
			}
		}
	}
	return lifecycle.PodAdmitResult{Admit: true}
}
