package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
)

// counter keeps status.autoNode of the HCP.
type counter struct {
	*session
	// refused is what was last sent to a HyperShift whose CRD has no such field, and generation the HCP's then.
	refused    *hosted.Counts
	generation int64
}

func (s *session) setUpCounts() error {
	return s.newController("counts", 1).
		WatchesRawSource(s.inManagement(hosted.BlankPlane(), toWholeClusterSoon)).
		WatchesRawSource(s.inGuest(metadataOf(nodeKind), toWholeClusterSoon)).
		WatchesRawSource(s.inGuest(&karpv1.NodeClaim{}, toWholeClusterSoon)).
		Complete(s.withPlane((&counter{session: s}).reconcile))
}

func (c *counter) reconcile(ctx context.Context, plane *hosted.Plane, _ string) (time.Duration, error) {
	serving.WithLabelValues(c.namespace).Set(1)
	nodes, claims := metadataListOf(nodeKind), &karpv1.NodeClaimList{}
	if err := errors.Join(c.guest.GetCache().List(ctx, nodes, client.UnsafeDisableDeepCopy), c.guest.GetCache().List(ctx, claims, client.UnsafeDisableDeepCopy)); err != nil {
		return 0, fmt.Errorf("counting nodes: %w", err)
	}
	counts := count(nodes.Items, claims.Items)
	if plane.Counts != nil && *plane.Counts == counts || c.refused != nil && *c.refused == counts && c.generation == plane.Generation {
		return 0, nil
	}
	type status struct {
		AutoNode hosted.Counts `json:"autoNode"`
	}
	body, err := json.Marshal(struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`
		Status            status `json:"status"`
	}{plane.TypeMeta, metav1.ObjectMeta{Namespace: plane.Namespace, Name: plane.Name}, status{counts}})
	if err != nil {
		return 0, err
	}
	target := hosted.BlankPlane()
	target.SetNamespace(plane.Namespace)
	target.SetName(plane.Name)
	c.refused = nil
	err = c.management.GetClient().Status().Patch(ctx, target, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(Name), client.ForceOwnership)
	if err != nil && strings.Contains(err.Error(), "field not declared in schema") {
		log.FromContext(ctx).V(1).Info("This HyperShift has no status.autoNode, so node counts are not reported")
		c.refused, c.generation = &counts, plane.Generation
		return 0, nil
	}
	return 0, client.IgnoreNotFound(err)
}

// count bills the CPUs of a claim only while its Node exists.
func count(nodes []metav1.PartialObjectMetadata, claims []karpv1.NodeClaim) hosted.Counts {
	counts := hosted.Counts{NodeClaims: int32(len(claims))}
	names := sets.New[string]()
	for i := range nodes {
		if names.Insert(nodes[i].Name); metav1.HasLabel(nodes[i].ObjectMeta, karpv1.NodePoolLabelKey) {
			counts.Nodes++
		}
	}
	for i := range claims {
		if names.Has(claims[i].Status.NodeName) {
			counts.VCPUs += int32(claims[i].Status.Capacity.Cpu().Value())
		}
	}
	return counts
}
