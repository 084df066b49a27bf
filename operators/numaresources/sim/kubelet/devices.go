package kubelet

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/klog/v2"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/kubelet/cm/topologymanager"
	"k8s.io/kubernetes/pkg/kubelet/cm/topologymanager/bitmask"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// deviceManager stands in for the kubelet's, which binds a fixed path on the host. It follows
// the same rules; where the real one picks at random, it takes devices in the order they were given.
type deviceManager struct {
	affinity topologymanager.Store

	mutex   sync.Mutex
	devices []Device
	pods    map[types.UID]*podDevices
}

type deviceKey struct {
	resource corev1.ResourceName
	id       string
}

func (d Device) key() deviceKey { return deviceKey{d.Resource, d.ID} }

type podDevices struct {
	byContainer map[string][]Device
	// reusable were given to plain init containers and to no long-running one since.
	reusable []Device
}

func (m *deviceManager) set(devices []Device) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.devices = slices.Clone(devices)
}

func (m *deviceManager) all() []Device {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.devices
}

func (m *deviceManager) heldBy(pod types.UID, container string) []Device {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if held := m.pods[pod]; held != nil {
		return held.byContainer[container]
	}
	return nil
}

func (m *deviceManager) release(pod types.UID) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.pods, pod)
}

func ofResource(devices []Device, resource corev1.ResourceName) []Device {
	return slices.DeleteFunc(slices.Clone(devices), func(d Device) bool { return d.Resource != resource })
}

func (m *deviceManager) free(resource corev1.ResourceName) []Device {
	taken := map[deviceKey]bool{}
	for _, pod := range m.pods {
		for _, devices := range pod.byContainer {
			for _, device := range devices {
				taken[device.key()] = true
			}
		}
	}
	return slices.DeleteFunc(ofResource(m.devices, resource), func(d Device) bool { return d.Unhealthy || taken[d.key()] })
}

func (m *deviceManager) reusable(pod types.UID, resource corev1.ResourceName) []Device {
	if held := m.pods[pod]; held != nil {
		return ofResource(held.reusable, resource)
	}
	return nil
}

type hintsByResource = map[string][]topologymanager.TopologyHint

func (m *deviceManager) GetTopologyHints(_ klog.Logger, pod *corev1.Pod, container *corev1.Container, _ lifecycle.Operation) hintsByResource {
	return m.hints(pod.UID, container.Resources.Limits)
}

func (m *deviceManager) GetPodTopologyHints(_ klog.Logger, pod *corev1.Pod, _ lifecycle.Operation) hintsByResource {
	return m.hints(pod.UID, resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{ExcludeOverhead: true}))
}

func (m *deviceManager) hints(pod types.UID, limits corev1.ResourceList) hintsByResource {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	hints := hintsByResource{}
	for resource, quantity := range limits {
		if known := ofResource(m.devices, resource); len(known) > 0 {
			hints[string(resource)] = deviceHints(known, m.free(resource), m.reusable(pod, resource), int(quantity.Value()))
		}
	}
	return hints
}

// deviceHints returns nil for "any zones will do", and an empty list for "none will".
func deviceHints(known, free, reusable []Device, want int) []topologymanager.TopologyHint {
	var equipped topology.ZoneSet
	for _, device := range known {
		equipped |= device.Zones
	}
	if equipped == 0 {
		return nil
	}
	hints := []topologymanager.TopologyHint{}
	narrowest := equipped.Len()
	bitmask.IterateBitMasks(slices.Collect(equipped.All()), func(mask bitmask.BitMask) {
		zones := topology.NewZoneSet(mask.GetBits()...)
		if len(touching(known, zones)) >= want {
			narrowest = min(narrowest, zones.Len())
		}
		reused := len(touching(reusable, zones))
		if reused == len(touching(reusable, equipped)) && reused+len(touching(free, zones)) >= want {
			hints = append(hints, topologymanager.TopologyHint{NUMANodeAffinity: mask})
		}
	})
	for i := range hints {
		hints[i].Preferred = hints[i].NUMANodeAffinity.Count() == narrowest
	}
	return hints
}

func touching(devices []Device, zones topology.ZoneSet) []Device {
	return slices.DeleteFunc(slices.Clone(devices), func(d Device) bool { return d.Zones&zones == 0 })
}

// AllocatePod does nothing: devices always go to containers.
func (m *deviceManager) AllocatePod(klog.Logger, *corev1.Pod, lifecycle.Operation) error { return nil }

func (m *deviceManager) Allocate(ctx context.Context, pod *corev1.Pod, container *corev1.Container, _ lifecycle.Operation) error {
	var zones topology.ZoneSet
	if mask := m.affinity.GetAffinity(klog.FromContext(ctx), string(pod.UID), container.Name).NUMANodeAffinity; mask != nil {
		zones = topology.NewZoneSet(mask.GetBits()...)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for resource, quantity := range container.Resources.Limits {
		if len(ofResource(m.devices, resource)) == 0 {
			continue
		}
		free := m.free(resource)
		if zones != 0 {
			slices.SortStableFunc(free, func(a, b Device) int { return remoteness(a, zones) - remoteness(b, zones) })
		}
		candidates := slices.Concat(m.reusable(pod.UID, resource), free)
		want := int(quantity.Value())
		if len(candidates) < want {
			return fmt.Errorf("container %s wants %d of %s, and %d are free", container.Name, want, resource, len(candidates))
		}
		m.give(pod, container, candidates[:want])
	}
	return nil
}

// remoteness ranks a device for a container on the given zones: on them, elsewhere, or without topology.
func remoteness(device Device, zones topology.ZoneSet) int {
	switch {
	case device.Zones&zones != 0:
		return 0
	case device.Zones != 0:
		return 1
	default:
		return 2
	}
}

func (m *deviceManager) give(pod *corev1.Pod, container *corev1.Container, devices []Device) {
	held := m.pods[pod.UID]
	if held == nil {
		held = &podDevices{byContainer: map[string][]Device{}}
		m.pods[pod.UID] = held
	}
	held.byContainer[container.Name] = slices.Concat(held.byContainer[container.Name], devices)
	held.reusable = slices.DeleteFunc(held.reusable, func(d Device) bool { return slices.Contains(devices, d) })
	isInit := slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container.Name })
	if isInit && !podutil.IsRestartableInitContainer(container) {
		held.reusable = append(held.reusable, devices...)
	}
}
