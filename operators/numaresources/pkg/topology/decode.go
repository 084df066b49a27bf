package topology

import (
	"cmp"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"fmt"
	"math"
	"slices"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/k8stopologyawareschedwg/podfingerprint"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeworks-operators/nodeworks/shared/salvage"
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
	if field, unreadable := nrt.Annotations[salvage.Annotation]; unreadable {
		return nil, fmt.Errorf("the value of %s cannot be read", field)
	}
	options := newFieldOptions()
	node := &Node{
		Name:              nrt.Name,
		Fingerprint:       cmp.Or(attribute(nrt.Attributes, podfingerprint.Attribute), nrt.Annotations[podfingerprint.Annotation]),
		FingerprintMethod: attribute(nrt.Attributes, podfingerprint.AttributeMethod),
		Placement:         attribute(nrt.Attributes, attributePlacement),
		Extended:          attribute(nrt.Attributes, AttributeKubelet) != "",
	}
	if err := decodeFields(nrt.Attributes, node.fields(), options); err != nil {
		return nil, err
	}
	for _, encoded := range nrt.Zones {
		if encoded.Type != zoneType {
			continue
		}
		zone, err := decodeZone(encoded, options)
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
	return node, node.Validate()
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

func decodeZone(encoded nrtv1alpha2.Zone, options json.Options) (Zone, error) {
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
		zone.Resources[ResourceName(info.Name)] = Amounts{Capacity: amountOf(info.Capacity), Allocatable: amountOf(info.Allocatable), Available: amountOf(info.Available)}
	}
	err = decodeFields(encoded.Attributes, zone.fields(), options)
	return zone, err
}

// amountOf returns -1 for one that is too large to convert.
func amountOf(amount resource.Quantity) int64 {
	if math.Abs(amount.AsApproximateFloat64()) > MaxAmount {
		return -1
	}
	return amount.Value()
}

// maxListedCPUs bounds all the CPU lists of a node together. A CPU is in two lists of its zone, and in that of a container or two.
const maxListedCPUs = 5 * maxCPUs

// newFieldOptions returns the options with which to decode the attributes of one node.
func newFieldOptions() json.Options {
	var listed int
	return jsonv2.JoinOptions(json.DefaultOptionsV1(), jsonv2.WithUnmarshalers(jsonv2.UnmarshalFunc(func(value []byte, set *CPUSet) error {
		// The decoder goes on after an error.
		if listed <= maxListedCPUs {
			if err := json.Unmarshal(value, set); err != nil {
				return err
			}
		}
		if listed += len(*set); listed > maxListedCPUs {
			return fmt.Errorf("the node's CPU lists have more than %d entries in all", maxListedCPUs)
		}
		return nil
	})))
}

func decodeFields(attributes nrtv1alpha2.AttributeList, fields []field, options json.Options) error {
	for _, f := range fields {
		text := attribute(attributes, f.attribute)
		if text == "" {
			continue
		}
		if err := jsonv2.Unmarshal([]byte(text), f.value, options); err != nil {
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
