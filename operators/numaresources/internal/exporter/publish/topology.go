// Package publish writes the exporter's three objects, each only when it must: the node's
// NodeResourceTopology, its Lease, and the readiness gates of the exporter's pod.
package publish

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/k8stopologyawareschedwg/podfingerprint"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/apiclient"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

type nrt = nrtv1alpha2.NodeResourceTopology

// Marks are what ties an object to its node and its node group.
type Marks struct {
	// Owner is the UID of the Node, whose deletion then removes the object. Empty leaves owners alone.
	Owner types.UID
	// Pool is the value of topology.PoolLabel. Empty removes the label.
	Pool string
}

func (m Marks) apply(meta *metav1.ObjectMeta) {
	delete(meta.Labels, topology.PoolLabel)
	if m.Pool != "" {
		metav1.SetMetaDataLabel(meta, topology.PoolLabel, m.Pool)
	}
	owner := metav1.OwnerReference{APIVersion: "v1", Kind: "Node", Name: meta.Name, UID: m.Owner}
	if m.Owner != "" && !slices.ContainsFunc(meta.OwnerReferences, func(r metav1.OwnerReference) bool { return r.UID == m.Owner }) {
		meta.OwnerReferences = slices.DeleteFunc(meta.OwnerReferences, func(r metav1.OwnerReference) bool { return r.Kind == owner.Kind })
		meta.OwnerReferences = append(meta.OwnerReferences, owner)
	}
}

// Operation is the kind of write that was made, as metrics name it.
type Operation string

// The operations.
const (
	Nothing Operation = ""
	Create  Operation = "create"
	Update  Operation = "update"
)

// Topology keeps one NodeResourceTopology as desired.
type Topology struct {
	client  *apiclient.Client
	name    string
	watched *apiclient.Watched[*nrt]
	written atomic.Pointer[nrt]
}

// NewTopology watches the node's object until ctx ends, and calls disturbed when someone else changes or deletes it.
func NewTopology(ctx context.Context, client *apiclient.Client, node string, disturbed func()) *Topology {
	t := &Topology{client: client, name: node}
	trim := func(object *nrt) *nrt {
		object.ManagedFields = nil
		return object
	}
	t.watched = apiclient.Watch(ctx, client.Topologies, metav1.ObjectNameField, node, trim, func(version string) {
		if written := t.written.Load(); written == nil || !atLeast(written.ResourceVersion, version) {
			disturbed()
		}
	})
	return t
}

// Synced is closed once Stored can be trusted.
func (t *Topology) Synced() <-chan struct{} { return t.watched.Synced() }

// Stored returns the newest copy that the exporter has seen, or nil. It must not be changed.
func (t *Topology) Stored() *nrt {
	cached, found := t.watched.Get(t.name)
	if written := t.written.Load(); found && written != nil && atLeast(written.ResourceVersion, cached.ResourceVersion) {
		return written
	}
	return cached
}

// Write stores desired unless the server has it already. The notes are
// annotations about this scan: they go with a write, but never cause one.
func (t *Topology) Write(ctx context.Context, desired *nrt, marks Marks, notes map[string]string) (Operation, error) {
	if stored := t.Stored(); stored != nil {
		operation, err := t.write(ctx, stored, desired, marks, notes)
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return operation, err
		}
	}
	// The watch is behind, or there is no object.
	t.written.Store(nil)
	stored, err := t.client.Topologies.Get(ctx, "", t.name)
	if err != nil && !apierrors.IsNotFound(err) {
		return Nothing, fmt.Errorf("reading NodeResourceTopology %s: %w", t.name, err)
	}
	return t.write(ctx, stored, desired, marks, notes)
}

func (t *Topology) write(ctx context.Context, stored, desired *nrt, marks Marks, notes map[string]string) (Operation, error) {
	next := &nrt{Name: t.name, Zones: desired.Zones, Attributes: desired.Attributes}
	operation, send := Create, t.client.Topologies.Create
	if stored != nil {
		operation, send = Update, t.client.Topologies.Update
		next.TypeMeta, next.ObjectMeta = stored.TypeMeta, *stored.ObjectMeta.DeepCopy()
	}
	marks.apply(&next.ObjectMeta)
	if next.Annotations == nil {
		next.Annotations = map[string]string{}
	}
	delete(next.Annotations, podfingerprint.Annotation)
	maps.Copy(next.Annotations, desired.Annotations)
	if stored != nil && equality.Semantic.DeepEqual(stored, next) {
		return Nothing, nil
	}

	maps.Copy(next.Annotations, notes)
	written, err := send(ctx, next)
	if err != nil {
		return Nothing, fmt.Errorf("writing NodeResourceTopology %s: %w", t.name, err)
	}
	written.ManagedFields = nil
	t.written.Store(written)
	return operation, nil
}

// atLeast is false if either version is not one, as after a deletion.
func atLeast(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order >= 0
}
