package topology

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// MaxAmount is 128 TiB. With no more of anything, all that fits in one object adds up within 64 bits.
	MaxAmount = 1 << 47
	// maxResources bounds a node's state, which the admission model copies at each choice.
	maxResources = 256
)

// Validate refuses a node that no kubelet could have, where the admission model relies on that.
func (n *Node) Validate() error {
	return errors.Join(n.Kubelet.Validate(), n.validateZoneIDs(), n.validateResources())
}

// validateZoneIDs checks that zones are distinct, and that pinned memory lies in them.
func (n *Node) validateZoneIDs() error {
	var known, used ZoneSet
	for _, zone := range n.Zones {
		if known.Has(zone.ID) {
			return fmt.Errorf("zone %s is listed twice", ZoneName(zone.ID))
		}
		known |= NewZoneSet(zone.ID)
	}
	for _, pod := range n.Pods {
		for _, container := range pod.Containers {
			used |= container.MemoryZones
		}
	}
	if unknown := used &^ known; unknown != 0 {
		return fmt.Errorf("memory is pinned to zones %s, which are not listed", unknown)
	}
	return nil
}

func (n *Node) validateResources() error {
	names := sets.New[ResourceName]()
	for _, zone := range n.Zones {
		for name, amounts := range zone.Resources {
			if names.Insert(name); !inRange(amounts.Capacity, amounts.Allocatable, amounts.Available) {
				return fmt.Errorf("zone %s has a negative amount, or one above %d", ZoneName(zone.ID), MaxAmount)
			}
		}
	}
	if len(names) > maxResources {
		return fmt.Errorf("the zones have %d resources; at most %d are allowed", len(names), maxResources)
	}
	for _, pool := range n.Devices {
		if !isDevice(pool.Resource) || !inRange(pool.Allocatable, pool.Available) {
			return fmt.Errorf("%d of %d %s are not a count of devices", pool.Available, pool.Allocatable, pool.Resource)
		}
	}
	for _, pod := range n.Pods {
		for _, container := range pod.Containers {
			if !container.plausible() {
				return fmt.Errorf("pod %s/%s holds memory or devices of a kind or an amount that cannot be", pod.Namespace, pod.Name)
			}
		}
	}
	return nil
}

func (c *Container) plausible() bool {
	for name, bytes := range c.Memory {
		if !IsMemory(name) || !inRange(bytes) {
			return false
		}
	}
	return !slices.ContainsFunc(c.Devices, func(use DeviceUse) bool { return !isDevice(use.Resource) || !inRange(use.Count) })
}

func isDevice(name ResourceName) bool { return name != ResourceCPU && !IsMemory(name) }

func inRange(amounts ...int64) bool {
	return slices.Min(amounts) >= 0 && slices.Max(amounts) <= MaxAmount
}
