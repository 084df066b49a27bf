// Package scan turns the kubelet's answers and the machine's layout into the node's topology. It does no I/O.
package scan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	podresourcesv1 "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/sysfs"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Options are the choices that hold for every scan.
type Options struct {
	NodeName string
	// FingerprintMethod is empty for no fingerprint.
	FingerprintMethod string
	// FingerprintOmitsFinished leaves out the finished pods that kubelets before 1.34 list.
	FingerprintOmitsFinished bool
	// Namespace, if set, is the only one whose pods count as use.
	Namespace string
}

// Input is all that one scan rests on.
type Input struct {
	Options
	Config  exporterconfig.Config
	Machine []sysfs.Zone
	Kubelet topology.Kubelet

	Allocatable *podresourcesv1.AllocatableResourcesResponse
	Listed      []*podresourcesv1.PodResources
	// States must have been read before the kubelet was asked for Listed.
	States map[types.NamespacedName]PodState
}

// Build returns the node's topology, which does not depend on the order of anything in the input.
// It fails if the kubelet and sysfs plainly describe different machines.
func Build(in Input) (*topology.Node, error) {
	books, err := newLedger(in)
	if err != nil {
		return nil, err
	}
	node := &topology.Node{Name: in.NodeName, Kubelet: in.Kubelet, Extended: true}

	entries := make(map[types.NamespacedName]int, len(in.Listed))
	for _, listed := range in.Listed {
		entries[NameOf(listed)]++
	}
	for _, listed := range in.Listed {
		state := in.States[NameOf(listed)]
		if entries[NameOf(listed)] > 1 {
			// A pod and its successor: there is no telling which entry the state is about.
			state = PodState{}
		}
		if state.Finished {
			continue
		}
		pod := topology.Pod{
			Namespace: listed.Namespace,
			Name:      listed.Name,
			Excluded:  in.Config.ExcludesPod(listed.Namespace, listed.Name) || (in.Namespace != "" && in.Namespace != listed.Namespace),
		}
		if state.Acknowledged {
			pod.UID = state.UID
		}
		if pod.Containers, err = books.enter(listed, !pod.Excluded); err != nil {
			return nil, err
		}
		// A pod that shows nothing is news only with its UID, which tells the scheduler that it was seen.
		if len(pod.Containers) > 0 || (state.MayHold && state.Acknowledged) {
			node.Pods = append(node.Pods, pod)
		}
	}
	slices.SortStableFunc(node.Pods, func(a, b topology.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})

	node.Devices = books.devicePools()
	node.Zones = books.zones(node.Devices)
	node.Kubelet.InferManagers(node.Zones)
	if in.FingerprintMethod != "" {
		pods := Fingerprinted(in)
		node.Fingerprint, node.FingerprintMethod = fingerprint(pods), in.FingerprintMethod
		if in.Kubelet.TopologyManagerPolicy == topology.PolicySingleNUMANode {
			setPlacement(node, pods, books.zoneOfCPU)
		}
	}
	return node, node.Validate()
}

// NameOf returns the name of a listed pod.
func NameOf(pod *podresourcesv1.PodResources) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}

// zonesOf skips the ID -1, by which a device plugin says that a device has no zone.
func zonesOf(info *podresourcesv1.TopologyInfo) topology.ZoneSet {
	var zones topology.ZoneSet
	for _, node := range info.GetNodes() {
		if node.ID >= 0 && node.ID < topology.MaxZones {
			zones |= topology.NewZoneSet(int(node.ID))
		}
	}
	return zones
}
