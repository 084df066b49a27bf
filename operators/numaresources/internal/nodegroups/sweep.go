package nodegroups

import (
	"context"
	"errors"
	"fmt"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// exporterAnnotation marks the topologies of resource topology exporters, the stock one included.
const exporterAnnotation = "k8stopoawareschedwg/rte-update"

// sweepAfterDeletion removes what the exporters of a deleted resource leave behind.
func (r *Reconciler) sweepAfterDeletion(ctx context.Context) error {
	unusableNodes.Reset()
	published, err := r.readTopologies(ctx)
	if err != nil {
		return err
	}
	nodes, err := r.Nodes(ctx)
	if err != nil {
		return err
	}
	return r.sweep(ctx, published, &Plan{nodes: nodes})
}

// sweep deletes the topologies that no exporter of ours will write again. A scheduler would go on believing them.
func (r *Reconciler) sweep(ctx context.Context, published topologies, plan *Plan) error {
	var pods corev1.PodList
	if err := r.Cluster.List(ctx, &pods, client.MatchingLabels(rte.PodLabels()), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the exporters' pods: %w", err)
	}
	// An exporter that still runs would only publish again.
	exporting := sets.New[string]()
	for i := range pods.Items {
		exporting.Insert(pods.Items[i].Spec.NodeName)
	}
	known, kept := sets.New[string](), sets.New[string]()
	isMember := plan.membership()
	for i := range plan.nodes {
		node := &plan.nodes[i]
		known.Insert(node.Name)
		if isMember(node) || exporting.Has(node.Name) {
			kept.Insert(node.Name)
		}
	}

	var errs []error
	for name, report := range published.reports {
		if kept.Has(name) || !plan.answersFor(report) {
			continue
		}
		if !known.Has(name) {
			// A new node's topology may reach the cache before the node does.
			if exists, err := operand.Find(ctx, r.Live, name, &corev1.Node{}); exists || err != nil {
				errs = append(errs, err)
				continue
			}
		}
		errs = append(errs, r.deleteTopology(ctx, published, report))
	}
	return errors.Join(errs...)
}

// answersFor reports whether a topology came from one of our DaemonSets, or from one that we took over.
// A plan with no namespace stands for no resource, and then only our own mark counts.
func (p *Plan) answersFor(report *nrtv1alpha2.NodeResourceTopology) bool {
	if _, marked := report.Labels[topology.PoolLabel]; marked || p.namespace == "" {
		return marked
	}
	if lease := leaseOf(report); lease.Namespace != "" {
		return lease.Namespace == p.namespace
	}
	_, fromAnExporter := report.Annotations[exporterAnnotation]
	return fromAnExporter
}

// deleteTopology removes the Lease first, because only the topology leads to it.
func (r *Reconciler) deleteTopology(ctx context.Context, published topologies, report *nrtv1alpha2.NodeResourceTopology) error {
	objects := []client.Object{report.DeepCopy()}
	if lease := published.leases[leaseOf(report)]; lease != nil {
		objects = []client.Object{lease.DeepCopy(), objects[0]}
	}
	for _, object := range objects {
		if err := r.Writer.Client.Delete(ctx, object, client.Preconditions(*metav1.NewUIDPreconditions(string(object.GetUID())))); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing the topology of node %s: %w", report.Name, err)
		}
	}
	log.FromContext(ctx).Info("Removed the topology of a node that has no exporter", "node", report.Name)
	return nil
}
