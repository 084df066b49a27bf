package topology

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	numatopology "github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// Report is what the command prints.
type Report struct {
	Nodes  []Node      `json:"nodes"`
	Unread plugin.Gaps `json:"unread,omitempty"`
}

// Node is one node's zones.
type Node struct {
	Name string `json:"name"`
	// Data is empty if topologies could not be read.
	Data ledger.Trust `json:"data,omitempty"`
	// Problem says what follows from data that is stale, invalid or limited.
	Problem  string              `json:"problem,omitempty"`
	Cordoned bool                `json:"cordoned,omitempty"`
	Policy   numatopology.Policy `json:"policy,omitempty"`
	Scope    numatopology.Scope  `json:"scope,omitempty"`
	// Zones is empty if the kubelet pins nothing.
	Zones []Zone `json:"zones,omitempty"`
	// LargestPod is nil if no pinned pod fits.
	LargestPod *Size `json:"largestPod,omitempty"`
	// Unreported are the pods that count against the zones though the topology does not show them yet.
	Unreported []string `json:"unreportedPods,omitempty"`
}

// Zone is one NUMA node.
type Zone struct {
	Name      string     `json:"name"`
	Resources []Resource `json:"resources"`
}

// Resource has counts, or bytes for memory and hugepages.
type Resource struct {
	Name        corev1.ResourceName `json:"name"`
	Allocatable int64               `json:"allocatable"`
	Free        int64               `json:"free"`
	// MaybeFree is what may be free besides, which the node does not show.
	MaybeFree int64 `json:"maybeFree,omitempty"`
}

// Size is that of a Guaranteed pod with one container. It leaves out what the kubelet does not pin.
type Size struct {
	CPUs   int64 `json:"cpus,omitempty"`
	Memory int64 `json:"memory,omitempty"`
}

func newReport(cluster *numa.Cluster) *Report {
	report := &Report{Nodes: make([]Node, len(cluster.Nodes)), Unread: cluster.Gaps}
	cluster.EachNode(func(i int, node *numa.Node) {
		report.Nodes[i] = Node{Name: node.Name}
		if !cluster.Gaps.Has(numa.Topologies) {
			report.Nodes[i] = describe(node)
		}
	})
	return report
}

func describe(n *numa.Node) Node {
	node := Node{Name: n.Name, Data: n.Trust, Cordoned: n.Object != nil && n.Object.Spec.Unschedulable}
	content, err := n.Ledger.Report()
	switch n.Trust {
	case ledger.TrustMissing:
		return node
	case ledger.TrustInvalid:
		node.Problem = err.Error()
		return node
	case ledger.TrustStale:
		node.Problem = "its exporter has stopped renewing its Lease in " + content.LeaseNamespace + ", so these figures may be old"
	case ledger.TrustLimited:
		node.Problem = "its exporter gives only sums, or cannot read the kubelet's options, so some pods that would fit are kept out"
	case ledger.TrustFull:
	}
	node.Policy, node.Scope = content.Kubelet.TopologyManagerPolicy, content.Kubelet.TopologyManagerScope
	for _, pod := range n.Ledger.Unreported() {
		node.Unreported = append(node.Unreported, pod.String())
	}
	model := n.Ledger.Model(n.Trust)
	if model == nil {
		node.Zones = zonesOf(n.Ledger.Node(ledger.WhatIf{}))
		return node
	}
	node.Zones = zonesOf(model)
	if size, found := model.Largest(sizeLimit(n)); found {
		node.LargestPod = new(Size(size))
	}
	return node
}

func zonesOf(model *admission.Node) []Zone {
	var zones []Zone
	for _, room := range model.Rooms() {
		if room.Allocatable == 0 {
			continue
		}
		if name := numatopology.ZoneName(room.Zone); len(zones) == 0 || zones[len(zones)-1].Name != name {
			zones = append(zones, Zone{Name: name})
		}
		zone := &zones[len(zones)-1]
		zone.Resources = append(zone.Resources, Resource{
			Name: room.Resource, Allocatable: room.Allocatable, Free: room.Free.Min, MaybeFree: room.Free.Max - room.Free.Min,
		})
	}
	return zones
}

// sizeLimit is what the node's totals leave: pods that are not pinned use up those, and no zone.
func sizeLimit(n *numa.Node) admission.Size {
	if n.Object == nil {
		return admission.Size{CPUs: math.MaxInt64, Memory: math.MaxInt64}
	}
	left := n.Unrequested()
	if left.Pods().IsZero() {
		return admission.Size{}
	}
	return admission.Size{CPUs: left.Cpu().MilliValue() / 1000, Memory: left.Memory().Value()}
}
