package topology

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/k8stopologyawareschedwg/podfingerprint"
)

// legacyPolicies translates the topologyPolicies field, which exporters wrote before there were attributes.
var legacyPolicies = map[nrtv1alpha2.TopologyManagerPolicy]struct {
	policy Policy
	scope  Scope
}{
	nrtv1alpha2.SingleNUMANodeContainerLevel: {PolicySingleNUMANode, ScopeContainer},
	nrtv1alpha2.SingleNUMANodePodLevel:       {PolicySingleNUMANode, ScopePod},
	nrtv1alpha2.Restricted:                   {PolicyRestricted, ScopeContainer},
	nrtv1alpha2.RestrictedContainerLevel:     {PolicyRestricted, ScopeContainer},
	nrtv1alpha2.RestrictedPodLevel:           {PolicyRestricted, ScopePod},
	nrtv1alpha2.BestEffort:                   {PolicyBestEffort, ScopeContainer},
	nrtv1alpha2.BestEffortContainerLevel:     {PolicyBestEffort, ScopeContainer},
	nrtv1alpha2.BestEffortPodLevel:           {PolicyBestEffort, ScopePod},
}

// Decode reads the object of any exporter. Zones that are not NUMA nodes are skipped.
// Every zone ID in the result, wherever it stands, is in [0, MaxZones).
func Decode(nrt *nrtv1alpha2.NodeResourceTopology) (*Node, error) {
	node, err := decode(nrt)
	if err != nil {
		return nil, fmt.Errorf("reading NodeResourceTopology %s: %w", nrt.Name, err)
	}
	return node, nil
}

func decode(nrt *nrtv1alpha2.NodeResourceTopology) (*Node, error) {
	node := &Node{
		Name:              nrt.Name,
		Fingerprint:       cmp.Or(attribute(nrt.Attributes, podfingerprint.Attribute), nrt.Annotations[podfingerprint.Annotation]),
		FingerprintMethod: attribute(nrt.Attributes, podfingerprint.AttributeMethod),
		Placement:         attribute(nrt.Attributes, attributePlacement),
		Extended:          attribute(nrt.Attributes, AttributeKubelet) != "",
	}
	if err := decodeFields(nrt.Attributes, node.fields()); err != nil {
		return nil, err
	}
	for _, encoded := range nrt.Zones {
		if encoded.Type != zoneType {
			continue
		}
		zone, err := decodeZone(encoded)
		if err != nil {
			return nil, fmt.Errorf("zone %s: %w", encoded.Name, err)
		}
		node.Zones = append(node.Zones, zone)
	}
	slices.SortFunc(node.Zones, func(a, b Zone) int { return cmp.Compare(a.ID, b.ID) })

	settings := &node.Kubelet.Settings
	settings.TopologyManagerPolicy, settings.TopologyManagerScope = PolicyOf(nrt)
	if !node.Extended {
		settings.InferManagers(node.Zones)
	}
	return node, errors.Join(settings.Validate(), node.validateZoneIDs())
}

// PolicyOf returns the topology manager's policy and scope without decoding the rest of the object.
func PolicyOf(nrt *nrtv1alpha2.NodeResourceTopology) (Policy, Scope) {
	var name nrtv1alpha2.TopologyManagerPolicy
	if len(nrt.TopologyPolicies) > 0 {
		name = nrtv1alpha2.TopologyManagerPolicy(nrt.TopologyPolicies[0])
	}
	legacy := legacyPolicies[name]
	return cmp.Or(Policy(attribute(nrt.Attributes, AttributePolicy)), legacy.policy, PolicyNone),
		cmp.Or(Scope(attribute(nrt.Attributes, AttributeScope)), legacy.scope, ScopeContainer)
}

func decodeZone(encoded nrtv1alpha2.Zone) (Zone, error) {
	id, err := parseZoneName(encoded.Name)
	if err != nil {
		return Zone{}, err
	}
	zone := Zone{
		ID:        id,
		Placement: attribute(encoded.Attributes, zoneAttributePlacement),
		Distances: make(map[int]int64, len(encoded.Costs)),
		Resources: make(map[ResourceName]Amounts, len(encoded.Resources)),
	}
	for _, cost := range encoded.Costs {
		to, err := parseZoneName(cost.Name)
		if err != nil {
			return Zone{}, fmt.Errorf("costs: %w", err)
		}
		zone.Distances[to] = cost.Value
	}
	for _, info := range encoded.Resources {
		amounts := Amounts{Capacity: info.Capacity.Value(), Allocatable: info.Allocatable.Value(), Available: info.Available.Value()}
		if min(amounts.Capacity, amounts.Allocatable, amounts.Available) < 0 {
			return Zone{}, fmt.Errorf("resource %s has a negative amount", info.Name)
		}
		zone.Resources[ResourceName(info.Name)] = amounts
	}
	err = decodeFields(encoded.Attributes, zone.fields())
	return zone, err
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

func decodeFields(attributes nrtv1alpha2.AttributeList, fields []field) error {
	for _, f := range fields {
		text := attribute(attributes, f.attribute)
		if text == "" {
			continue
		}
		if err := json.Unmarshal([]byte(text), f.value); err != nil {
			return fmt.Errorf("attribute %s: %w", f.attribute, err)
		}
	}
	return nil
}

func attribute(attributes nrtv1alpha2.AttributeList, name string) string {
	for _, a := range attributes {
		if a.Name == name {
			return a.Value
		}
	}
	return ""
}
