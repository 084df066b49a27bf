package rte

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

// maxTerms bounds a node affinity, which grows by a factor for each rival pool with several requirements.
const maxTerms = 64

// Selector returns what picks the pool's nodes.
func (p Pool) Selector() (labels.Selector, error) {
	if p.Nodes == nil || len(p.Nodes.MatchLabels)+len(p.Nodes.MatchExpressions) == 0 {
		return nil, fmt.Errorf("MachineConfigPool %s has no spec.nodeSelector, so it has no nodes", p.Name)
	}
	selector, err := metav1.LabelSelectorAsSelector(p.Nodes)
	if err != nil {
		return nil, fmt.Errorf("MachineConfigPool %s: spec.nodeSelector: %w", p.Name, err)
	}
	return selector, nil
}

// outranks reports whether a node of both pools goes to p. The order is the machine config operator's, then by name.
func (p Pool) outranks(other Pool) bool {
	return cmp.Or(cmp.Compare(mcp.Precedence(p.Name), mcp.Precedence(other.Name)), cmp.Compare(other.Name, p.Name)) > 0
}

// place confines a pod to the nodes of pool that no higher-ranking pool of all has. Anti-affinity alone would
// also leave a shared node with one exporter, but by chance, and with the other pod Pending for ever.
func place(pod *corev1.PodSpec, pool Pool, all []Pool, nodes []corev1.Node) error {
	own, err := pool.Selector()
	if err != nil {
		return err
	}
	var rivals []labels.Selector
	for _, other := range all {
		if selector, err := other.Selector(); err == nil && other.outranks(pool) {
			rivals = append(rivals, selector)
		}
	}
	terms, ok := excluding(own, rivals)
	if !ok {
		rivals = slices.DeleteFunc(rivals, func(rival labels.Selector) bool {
			return !slices.ContainsFunc(nodes, func(node corev1.Node) bool {
				return own.Matches(labels.Set(node.Labels)) && rival.Matches(labels.Set(node.Labels))
			})
		})
		if terms, ok = excluding(own, rivals); !ok {
			return fmt.Errorf("pool %s shares nodes with %d other pools, too many to keep apart; give each pool a node label of its own", pool.Name, len(rivals))
		}
	}

	required := &corev1.NodeSelector{}
	for _, term := range terms {
		// The machine config operator leaves Windows nodes out of every pool.
		expressions := []corev1.NodeSelectorRequirement{{Key: corev1.LabelOSStable, Operator: corev1.NodeSelectorOpNotIn, Values: []string{string(corev1.Windows)}}}
		for _, e := range pool.Nodes.MatchExpressions {
			expressions = append(expressions, corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOperator(e.Operator), Values: slices.Clone(e.Values)})
		}
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: append(expressions, term...)})
	}
	pod.NodeSelector = maps.Clone(pool.Nodes.MatchLabels)
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
	return nil
}

// excluding returns alternatives, one of which a node of own meets exactly when it matches no rival.
// It gives up past maxTerms.
func excluding(own labels.Selector, rivals []labels.Selector) (terms [][]corev1.NodeSelectorRequirement, ok bool) {
	terms = [][]corev1.NodeSelectorRequirement{nil}
	for _, rival := range rivals {
		escapes := waysOut(own, rival)
		if len(escapes) == 0 {
			continue
		}
		if len(terms)*len(escapes) > maxTerms {
			return nil, false
		}
		var grown [][]corev1.NodeSelectorRequirement
		for _, term := range terms {
			for _, escape := range escapes {
				grown = append(grown, append(slices.Clone(term), escape))
			}
		}
		terms = grown
	}
	return terms, true
}

// waysOut returns the ways in which a node of own can fail to match rival, or nothing if it always does fail.
func waysOut(own, rival labels.Selector) []corev1.NodeSelectorRequirement {
	requirements, _ := rival.Requirements()
	var ways []corev1.NodeSelectorRequirement
	for _, requirement := range requirements {
		value, fixed := own.RequiresExactMatch(requirement.Key())
		switch {
		case !fixed:
			ways = append(ways, opposite(requirement))
		case !requirement.Matches(labels.Set{requirement.Key(): value}):
			return nil
		}
	}
	if len(ways) == 0 { // The rival has every node of own, so ask for what none of them has.
		return []corev1.NodeSelectorRequirement{opposite(requirements[0])}
	}
	return ways
}

var opposites = map[selection.Operator]corev1.NodeSelectorOperator{
	selection.Equals:       corev1.NodeSelectorOpNotIn,
	selection.In:           corev1.NodeSelectorOpNotIn,
	selection.NotIn:        corev1.NodeSelectorOpIn,
	selection.Exists:       corev1.NodeSelectorOpDoesNotExist,
	selection.DoesNotExist: corev1.NodeSelectorOpExists,
}

func opposite(requirement labels.Requirement) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: requirement.Key(), Operator: opposites[requirement.Operator()], Values: requirement.ValuesUnsorted()}
}
