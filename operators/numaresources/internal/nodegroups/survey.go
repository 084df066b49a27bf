package nodegroups

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/condition"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// topologies is what the exporters have published.
type topologies struct {
	reports map[string]*nrtv1alpha2.NodeResourceTopology
	leases  map[client.ObjectKey]*coordinationv1.Lease
}

// TrimTopology drops all that this package does not read, which is all that changes as pods come and go.
func TrimTopology(report *nrtv1alpha2.NodeResourceTopology) {
	_, fromAnExporter := report.Annotations[exporterAnnotation]
	report.Annotations, report.ManagedFields, report.OwnerReferences, report.Zones = nil, nil, nil, nil
	if fromAnExporter {
		report.Annotations = map[string]string{exporterAnnotation: ""}
	}
	report.Attributes = slices.DeleteFunc(report.Attributes, func(a nrtv1alpha2.AttributeInfo) bool {
		return a.Name != topology.AttributePolicy && a.Name != topology.AttributeLease
	})
}

func (r *Reconciler) readTopologies(ctx context.Context) (topologies, error) {
	var reports nrtv1alpha2.NodeResourceTopologyList
	if err := r.Cluster.List(ctx, &reports, client.UnsafeDisableDeepCopy); err != nil && !meta.IsNoMatchError(err) {
		return topologies{}, fmt.Errorf("listing NodeResourceTopologies: %w", err)
	}
	var leases coordinationv1.LeaseList
	if err := r.Cluster.List(ctx, &leases, client.UnsafeDisableDeepCopy); err != nil {
		return topologies{}, fmt.Errorf("listing the exporters' Leases: %w", err)
	}
	t := topologies{reports: map[string]*nrtv1alpha2.NodeResourceTopology{}, leases: map[client.ObjectKey]*coordinationv1.Lease{}}
	for i := range reports.Items {
		t.reports[reports.Items[i].Name] = &reports.Items[i]
	}
	for i := range leases.Items {
		t.leases[client.ObjectKeyFromObject(&leases.Items[i])] = &leases.Items[i]
	}
	return t, nil
}

// leaseOf returns the key of the Lease that vouches for a report. Its namespace is empty if the exporter keeps none.
func leaseOf(report *nrtv1alpha2.NodeResourceTopology) client.ObjectKey {
	key := client.ObjectKey{Name: report.Name}
	// A report that does not decode names no Lease.
	if node, err := topology.Decode(report); err == nil {
		key.Namespace = node.LeaseNamespace
	}
	return key
}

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
			messages = append(messages, fmt.Sprintf(remedy.text, condition.Names(nodes)))
		}
	}
	return condition.New(numav1.ConditionNodeTopologyUsable, worst == "", worst, strings.Join(messages, "; "))
}
