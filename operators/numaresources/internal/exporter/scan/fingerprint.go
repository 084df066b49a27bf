package scan

import (
	"cmp"
	"slices"

	"github.com/k8stopologyawareschedwg/numaplacement"
	"github.com/k8stopologyawareschedwg/podfingerprint"
	podresourcesv1 "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Fingerprinted returns the pods that the fingerprint covers. The stock scheduler compares
// it with its own, so the choice is the stock exporter's, whatever counts as use.
func Fingerprinted(in Input) []*podresourcesv1.PodResources {
	return slices.DeleteFunc(slices.Clone(in.Listed), func(pod *podresourcesv1.PodResources) bool {
		return in.Config.ExcludesPod(pod.Namespace, pod.Name) ||
			(in.FingerprintOmitsFinished && in.States[NameOf(pod)].Finished) ||
			(in.FingerprintMethod == podfingerprint.MethodWithExclusiveResources && !slices.ContainsFunc(pod.Containers, isExclusive))
	})
}

func isExclusive(container *podresourcesv1.ContainerResources) bool {
	return len(container.CpuIds) > 0 || deviceZones(container) != 0 || memoryZones(container) != 0
}

// deviceZones returns the zones of the container's devices.
func deviceZones(container *podresourcesv1.ContainerResources) topology.ZoneSet {
	var zones topology.ZoneSet
	for _, entry := range container.Devices {
		if len(entry.DeviceIds) > 0 {
			zones |= zonesOf(entry.Topology)
		}
	}
	return zones
}

func memoryZones(container *podresourcesv1.ContainerResources) topology.ZoneSet {
	var zones topology.ZoneSet
	for _, block := range container.Memory {
		zones |= zonesOf(block.Topology)
	}
	return zones
}

func fingerprint(pods []*podresourcesv1.PodResources) string {
	sum := podfingerprint.NewFingerprint(len(pods))
	for _, pod := range pods {
		_ = sum.AddPod(pod) // It always returns nil.
	}
	return sum.Sign()
}

// setPlacement records each container's one zone, for the stock scheduler's preemption.
// The format has no way to say "unknown", so if it cannot hold the answer it is left out.
func setPlacement(node *topology.Node, pods []*podresourcesv1.PodResources, zoneOfCPU map[int]int) {
	var affinities []numaplacement.ContainerAffinity
	for _, pod := range pods {
		for _, container := range pod.Containers {
			if zone, pinned := homeZone(container, zoneOfCPU); pinned {
				affinities = append(affinities, numaplacement.ContainerAffinity{
					ID:       numaplacement.ContainerID{Namespace: pod.Namespace, PodName: pod.Name, ContainerName: container.Name},
					NUMANode: zone,
				})
			}
		}
	}
	encoder, err := numaplacement.NewEncoder(len(node.Zones), affinities...)
	if err != nil {
		return
	}
	payload, err := encoder.Result()
	if err != nil {
		return
	}
	node.Placement = payload.PackMetadata()
	for i := range node.Zones {
		node.Zones[i].Placement = payload.Vectors[node.Zones[i].ID]
	}
}

// homeZone asks devices last, because one may touch zones besides the container's.
func homeZone(container *podresourcesv1.ContainerResources, zoneOfCPU map[int]int) (zone int, pinned bool) {
	if len(container.CpuIds) > 0 {
		return zoneOfCPU[int(slices.Min(container.CpuIds))], true
	}
	for zone := range cmp.Or(memoryZones(container), deviceZones(container)).All() {
		return zone, true
	}
	return 0, false
}
