package topology

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/k8stopologyawareschedwg/podfingerprint"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Attributes that the stock exporter writes too.
const (
	AttributePolicy = "topologyManagerPolicy"
	AttributeScope  = "topologyManagerScope"

	attributePlacement     = "topology.node.k8s.io/numaplacement-metadata"
	zoneAttributePlacement = "topology.node.k8s.io/numaplacement-vector"
)

// The extra attributes. Each value is JSON. They are attributes, not annotations, because the stock
// exporter replaces all attributes but keeps annotations: none of ours outlives a return to it.
const (
	AttributeKubelet = "topology.nodeworks.io/kubelet"
	AttributeDevices = "topology.nodeworks.io/devices"
	AttributePods    = "topology.nodeworks.io/pods"
	AttributeLease   = "topology.nodeworks.io/lease-namespace"

	ZoneAttributeSockets         = "topology.nodeworks.io/sockets"
	ZoneAttributeAllocatableCPUs = "topology.nodeworks.io/allocatable-cpus"
	ZoneAttributeUncoreCaches    = "topology.nodeworks.io/uncore-caches"
)

const zoneType = "Node"

// field ties an extra attribute to the Go value that it holds, for both directions.
type field struct {
	attribute string
	value     any
	empty     bool
}

func (n *Node) fields() []field {
	return []field{
		{AttributeKubelet, &n.Kubelet, false},
		{AttributeDevices, &n.Devices, len(n.Devices) == 0},
		{AttributePods, &n.Pods, len(n.Pods) == 0},
		{AttributeLease, &n.LeaseNamespace, n.LeaseNamespace == ""},
	}
}

func (z *Zone) fields() []field {
	return []field{
		{ZoneAttributeSockets, &z.Sockets, len(z.Sockets) == 0},
		{ZoneAttributeAllocatableCPUs, &z.AllocatableCPUs, len(z.AllocatableCPUs) == 0},
		{ZoneAttributeUncoreCaches, &z.UncoreCaches, len(z.UncoreCaches) == 0},
	}
}

// Encode returns the node as an API object. Equal nodes give equal objects.
// A node that is not Extended gives what the stock exporter would write.
func (n *Node) Encode() *nrtv1alpha2.NodeResourceTopology {
	nrt := &nrtv1alpha2.NodeResourceTopology{
		Name:  n.Name,
		Zones: make(nrtv1alpha2.ZoneList, len(n.Zones)),
	}
	if n.Fingerprint != "" {
		nrt.Annotations = map[string]string{podfingerprint.Annotation: n.Fingerprint}
		nrt.Attributes = nrtv1alpha2.AttributeList{
			{Name: podfingerprint.Attribute, Value: n.Fingerprint},
			{Name: podfingerprint.AttributeMethod, Value: n.FingerprintMethod},
		}
	}
	if n.Placement != "" {
		nrt.Attributes = append(nrt.Attributes, nrtv1alpha2.AttributeInfo{Name: attributePlacement, Value: n.Placement})
	}
	nrt.Attributes = append(nrt.Attributes,
		nrtv1alpha2.AttributeInfo{Name: AttributeScope, Value: string(n.Kubelet.TopologyManagerScope)},
		nrtv1alpha2.AttributeInfo{Name: AttributePolicy, Value: string(n.Kubelet.TopologyManagerPolicy)},
	)
	if n.Extended {
		nrt.Attributes = append(nrt.Attributes, encodeFields(n.fields())...)
	}
	for i := range n.Zones {
		nrt.Zones[i] = n.Zones[i].encode()
		if n.Extended {
			nrt.Zones[i].Attributes = append(nrt.Zones[i].Attributes, encodeFields(n.Zones[i].fields())...)
		}
	}
	return nrt
}

func (z *Zone) encode() nrtv1alpha2.Zone {
	zone := nrtv1alpha2.Zone{Name: ZoneName(z.ID), Type: zoneType}
	if z.Placement != "" {
		zone.Attributes = nrtv1alpha2.AttributeList{{Name: zoneAttributePlacement, Value: z.Placement}}
	}
	for _, id := range slices.Sorted(maps.Keys(z.Distances)) {
		zone.Costs = append(zone.Costs, nrtv1alpha2.CostInfo{Name: ZoneName(id), Value: z.Distances[id]})
	}
	for _, name := range slices.Sorted(maps.Keys(z.Resources)) {
		amounts := z.Resources[name]
		zone.Resources = append(zone.Resources, nrtv1alpha2.ResourceInfo{
			Name:        string(name),
			Capacity:    *resource.NewQuantity(amounts.Capacity, resource.DecimalSI),
			Allocatable: *resource.NewQuantity(amounts.Allocatable, resource.DecimalSI),
			Available:   *resource.NewQuantity(amounts.Available, resource.DecimalSI),
		})
	}
	return zone
}

func encodeFields(fields []field) nrtv1alpha2.AttributeList {
	var attributes nrtv1alpha2.AttributeList
	for _, f := range fields {
		if f.empty {
			continue
		}
		text, err := json.Marshal(f.value)
		if err != nil {
			panic(fmt.Sprintf("the type of attribute %s has no JSON form: %v", f.attribute, err))
		}
		attributes = append(attributes, nrtv1alpha2.AttributeInfo{Name: f.attribute, Value: string(text)})
	}
	return attributes
}
