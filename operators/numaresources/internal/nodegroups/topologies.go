package nodegroups

import (
	"context"
	"fmt"
	"slices"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
