// Package numa reads nodes as the NUMA scheduler would see them if it started now.
package numa

import (
	"context"
	"fmt"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/gather"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// The resources that a Cluster is read from, as its gaps name them.
const (
	Nodes      = "nodes"
	Topologies = "noderesourcetopologies"
	Pods       = "pods"
	Leases     = "leases"
)

var effectOfGap = map[string]string{
	Nodes:      "nodes without a topology are not shown, and node totals are not checked",
	Topologies: "no node's zones are known",
	Pods:       "node totals, and pods that a topology does not show yet, are not counted",
	Leases:     "stale data passes for current",
}

// Cluster is the nodes, in order of name, and what could not be read about them.
type Cluster struct {
	Nodes []*Node
	Gaps  plugin.Gaps
}

// NewClient returns a client for Read.
func NewClient(env *plugin.Env) (client.Reader, error) {
	return env.Client(corev1.AddToScheme, coordinationv1.AddToScheme, nrtv1alpha2.AddToScheme)
}

// objects are the lists that a Cluster is made of.
type objects struct {
	nodes      corev1.NodeList
	topologies nrtv1alpha2.NodeResourceTopologyList
	pods       map[string]*tenants
	leases     coordinationv1.LeaseList
}

// Read returns every node, or those of the given names that exist.
func Read(ctx context.Context, c client.Reader, names ...string) (*Cluster, error) {
	// A field selector takes only one value, so several names are picked out afterwards.
	named, bound := fields.Everything(), fields.OneTermNotEqualSelector("spec.nodeName", "")
	if len(names) == 1 {
		named, bound = fields.OneTermEqualSelector(metav1.ObjectNameField, names[0]), fields.OneTermEqualSelector("spec.nodeName", names[0])
	}
	active := fields.AndSelectors(bound,
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)))

	var read objects
	byName := client.MatchingFieldsSelector{Selector: named}
	reads := gather.From(c)
	reads.List(ctx, Topologies, &read.topologies, byName)
	reads.List(ctx, Nodes, &read.nodes, byName)
	reads.Start(Pods, func() (err error) {
		read.pods, err = readPods(ctx, c, active)
		return err
	})
	reads.List(ctx, Leases, &read.leases, byName, client.MatchingLabels{topology.LeaseLabel: "true"})

	cluster := &Cluster{}
	for _, outcome := range reads.Wait() {
		if err := cluster.Gaps.Tolerate(outcome.Err, outcome.What, effectOfGap[outcome.What]); err != nil {
			return nil, err
		}
	}
	cluster.assemble(&read, names)
	return cluster, nil
}

// Require returns an error if a resource could not be read.
func (c *Cluster) Require(resource string) error {
	for _, gap := range c.Gaps {
		if gap.What == resource {
			return fmt.Errorf("reading %s: %s", resource, gap.Cause)
		}
	}
	return nil
}
