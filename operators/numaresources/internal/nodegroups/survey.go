package nodegroups

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// membership returns a test for whether a node is in one of the plan's pools.
func (p *Plan) membership() func(*corev1.Node) bool {
	var selectors []labels.Selector
	for _, pool := range p.pools {
		if selector, err := pool.Selector(); err == nil {
			selectors = append(selectors, selector)
		}
	}
	return func(node *corev1.Node) bool {
		return node.Labels[corev1.LabelOSStable] != string(corev1.Windows) &&
			slices.ContainsFunc(selectors, func(selector labels.Selector) bool { return selector.Matches(labels.Set(node.Labels)) })
	}
}

// survey sorts out the nodes that the scheduler cannot place aligned pods on.
type survey struct {
	members int
	// unusable holds node names by reason.
	unusable map[string][]string
	// validFor is the time until the first Lease runs out, which no event marks. Zero means never.
	validFor time.Duration
}

var remedies = []struct{ reason, text string }{
	{numav1.ReasonTopologyMissing, "no NodeResourceTopology on %s: check that the exporter's pod runs there and tolerates the node's taints"},
	{numav1.ReasonTopologyStale, "the exporter has stopped reporting on %s: read its log, and check infoRefreshPause"},
	{numav1.ReasonPolicyNone, "the kubelet aligns nothing on %s: set its topologyManagerPolicy"},
}

func (t topologies) survey(plan *Plan, now time.Time) *survey {
	s := &survey{unusable: map[string][]string{}}
	isMember := plan.membership()
	for i := range plan.nodes {
		if node := &plan.nodes[i]; isMember(node) {
			s.members++
			if reason := s.judge(t, node.Name, now); reason != "" {
				s.unusable[reason] = append(s.unusable[reason], node.Name)
			}
		}
	}
	return s
}

func (s *survey) judge(t topologies, node string, now time.Time) (reason string) {
	report := t.reports[node]
	if report == nil {
		return numav1.ReasonTopologyMissing
	}
	if key := leaseOf(report); key.Namespace != "" {
		left := topology.LeaseExpiry(t.leases[key]).Sub(now)
		if left <= 0 {
			return numav1.ReasonTopologyStale
		}
		s.validFor = min(cmp.Or(s.validFor, left), left)
	}
	if policy, _ := topology.PolicyOf(report); policy == topology.PolicyNone {
		return numav1.ReasonPolicyNone
	}
	return ""
}

func (s *survey) condition() metav1.Condition {
	if s.members == 0 {
		return condition.New(numav1.ConditionNodeTopologyUsable, false, numav1.ReasonNoNodes, "the node groups have no nodes: check their pools' node labels")
	}
	var worst string
	var messages []string
	for _, remedy := range remedies {
		if nodes := s.unusable[remedy.reason]; len(nodes) > 0 {
			worst = cmp.Or(worst, remedy.reason)
			messages = append(messages, fmt.Sprintf(remedy.text, someOf(nodes)))
		}
	}
	return condition.New(numav1.ConditionNodeTopologyUsable, worst == "", worst, strings.Join(messages, "; "))
}
