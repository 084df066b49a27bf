package mcp

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Tuned is what ApplyKubeletConfigToNode has left in the cluster for a node, and so what a revert would undo.
type Tuned struct {
	// Name is the one that was given to that call. It is empty if there is nothing to undo.
	Name string
	// ReturnsTo is the pool that a revert reboots the node into. It is empty if the node never left it, is back, or is gone.
	ReturnsTo string
}

// FindTuned only reads. A node that does not exist is NotFound, unless objects are left of it.
func FindTuned(ctx context.Context, cluster client.WithWatch, node string) (Tuned, error) {
	return newTuning(cluster, node, nil).find(ctx)
}

func (t *tuning) find(ctx context.Context) (Tuned, error) {
	node, moved, pools, nodeErr := t.readNode(ctx)
	if nodeErr != nil && !apierrors.IsNotFound(nodeErr) {
		return Tuned{}, nodeErr
	}
	if moved == nil {
		// The pool is the first to be written and the last to go.
		left, err := t.listMetadata(ctx, poolKind, client.MatchingLabels(t.labels()))
		if err != nil {
			return Tuned{}, err
		}
		if len(left) == 0 {
			return Tuned{}, nodeErr
		}
		return Tuned{Name: left[0].Name}, nil
	}
	home, err := homeOf(moved.undone(node), pools)
	if err != nil {
		return Tuned{}, err
	}
	if IsNodeDone(node, home) && !metav1.HasLabel(node.ObjectMeta, NodeRolePrefix+moved.Pool) {
		return Tuned{Name: moved.Pool}, nil
	}
	return Tuned{Name: moved.Pool, ReturnsTo: home.Name}, nil
}
