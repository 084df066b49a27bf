package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RevertKubeletConfigOnNode undoes ApplyKubeletConfigToNode, however far that or an earlier revert got, from what
// the cluster records. A node that was moved returns to its pool and reboots once; only then are the temporary objects
// deleted. It also cleans up after a node that is gone, and does nothing if there is nothing to undo.
func RevertKubeletConfigOnNode(ctx context.Context, cluster client.WithWatch, node string, opts ...Option) error {
	return wrap(newTuning(cluster, node, opts).revert(ctx), "reverting the kubelet config of node %s", node)
}

func (t *tuning) revert(ctx context.Context) error {
	var home, knownFailure string
	if err := persist(ctx, t.options, func(ctx context.Context) (err error) {
		home, knownFailure, err = t.moveOut(ctx)
		return err
	}); err != nil {
		return err
	}
	// The daemon needs the config that a node runs in order to leave it, and that goes with the pool.
	if home != "" {
		if err := t.awaitNode(ctx, home, knownFailure); err != nil {
			return err
		}
	}
	if err := await(ctx, t.cluster, t.options, step{timeout: t.options.startTimeout, watches: []watched{{kind: kubeletConfigKind}}, look: t.deleteObjects}); err != nil {
		return err
	}
	return persist(ctx, t.options, t.dropRecord)
}

// moveOut gives the node its labels back. It returns the pool that the node returns to, or none if it never left.
func (t *tuning) moveOut(ctx context.Context) (home, knownFailure string, err error) {
	node, moved, pools, err := t.readNode(ctx)
	if err != nil || moved == nil {
		return "", "", client.IgnoreNotFound(err)
	}
	restored := moved.undone(node)
	pool, err := homeOf(restored, pools)
	if err != nil {
		return "", "", err
	}
	return pool.Name, failureOf(node), t.writeNode(ctx, node, restored)
}

// deleteObjects is finished when nothing is left. The pool goes last, since an interrupted revert finds the rest by it.
func (t *tuning) deleteObjects(ctx context.Context) (observation, error) {
	pools, poolsErr := t.listMetadata(ctx, poolKind, client.MatchingLabels(t.labels()))
	kubeletConfigs, kubeletErr := t.listMetadata(ctx, kubeletConfigKind, client.MatchingLabels(t.labels()))
	if err := errors.Join(poolsErr, kubeletErr, t.checkUnused(ctx, pools)); err != nil {
		return finished, err
	}
	if len(kubeletConfigs) > 0 {
		if err := t.delete(ctx, kubeletConfigs); err != nil {
			return finished, err
		}
		return pending("the machine config operator has yet to release KubeletConfig %s", kubeletConfigs[0].Name), nil
	}
	configs, err := t.listMetadata(ctx, machineConfigKind)
	if err != nil {
		return finished, err
	}
	// The machine config operator generates some configs for every pool, and never deletes them.
	configs = slices.DeleteFunc(configs, func(config metav1.PartialObjectMetadata) bool {
		return !t.created(&config) && (!isGenerated(&config) || !slices.ContainsFunc(pools, func(pool metav1.PartialObjectMetadata) bool {
			return config.Labels[MachineConfigLabelKey] == pool.Name
		}))
	})
	return finished, t.delete(ctx, append(configs, pools...))
}

// checkUnused refuses to delete a pool that any node is in or still runs a config of.
func (t *tuning) checkUnused(ctx context.Context, pools []metav1.PartialObjectMetadata) error {
	if len(pools) == 0 {
		return nil
	}
	nodes, err := t.listMetadata(ctx, nodeKind)
	if err != nil {
		return err
	}
	for _, pool := range pools {
		for _, node := range nodes {
			if metav1.HasLabel(node.ObjectMeta, NodeRolePrefix+pool.Name) ||
				isRenderedBy(pool.Name, node.Annotations[currentConfigKey]) || isRenderedBy(pool.Name, node.Annotations[desiredConfigKey]) {
				return refuse("node %s uses pool %s: remove its label %s, let it update, and revert again", node.Name, pool.Name, NodeRolePrefix+pool.Name)
			}
		}
	}
	return nil
}

func isRenderedBy(pool, config string) bool {
	hash, found := strings.CutPrefix(config, "rendered-"+pool+"-")
	return found && !strings.Contains(hash, "-")
}

func (t *tuning) listMetadata(ctx context.Context, kind schema.GroupVersionKind, opts ...client.ListOption) ([]metav1.PartialObjectMetadata, error) {
	list := metadataList(kind)
	if err := t.cluster.List(ctx, list, opts...); err != nil {
		return nil, fmt.Errorf("listing each %s: %w", kind.Kind, err)
	}
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(kind)
	}
	return list.Items, nil
}

func (t *tuning) delete(ctx context.Context, objects []metav1.PartialObjectMetadata) error {
	for _, object := range objects {
		if object.DeletionTimestamp != nil {
			continue
		}
		if err := t.cluster.Delete(ctx, &object, client.Preconditions{UID: &object.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s %s: %w", object.Kind, object.Name, err)
		}
	}
	return nil
}

func (t *tuning) dropRecord(ctx context.Context) error {
	var node corev1.Node
	if err := get(ctx, t.cluster, nodeKind, t.node, &node); err != nil {
		return client.IgnoreNotFound(err)
	}
	clean := node.DeepCopy()
	delete(clean.Annotations, TuningAnnotation)
	return t.writeNode(ctx, &node, clean)
}
