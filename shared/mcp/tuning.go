package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

const (
	// TunedNodeLabel marks each object that ApplyKubeletConfigToNode created with its node's name, or a hash of one too long for a label.
	TunedNodeLabel = "nodeworks.io/tuned-node"
	// TuningAnnotation holds, on a node that was moved to a pool of its own, what is needed to move it back.
	TuningAnnotation = "nodeworks.io/tuning"
)

// record is the value of TuningAnnotation. It is written together with the labels that it describes.
type record struct {
	Pool          string            `json:"pool"`
	RemovedLabels map[string]string `json:"removedLabels,omitempty"`
}

// recordOn returns nil for a node that has none.
func recordOn(node *corev1.Node) (*record, error) {
	text, found := node.Annotations[TuningAnnotation]
	if !found {
		return nil, nil
	}
	var moved record
	if err := json.Unmarshal([]byte(text), &moved); err != nil || moved.Pool == "" {
		return nil, refuse("annotation %s of node %s is not as it was written: %q", TuningAnnotation, node.Name, text)
	}
	return &moved, nil
}

// applied returns the node as it is in the temporary pool.
func (r *record) applied(node *corev1.Node) *corev1.Node {
	node = node.DeepCopy()
	maps.DeleteFunc(node.Labels, func(key, _ string) bool { _, removed := r.RemovedLabels[key]; return removed })
	metav1.SetMetaDataLabel(&node.ObjectMeta, NodeRolePrefix+r.Pool, "")
	text, _ := json.Marshal(r) // Strings always encode.
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, TuningAnnotation, string(text))
	return node
}

// undone returns the node with its own labels, keeping any that someone has set since. The record stays on it.
func (r *record) undone(node *corev1.Node) *corev1.Node {
	node = node.DeepCopy()
	if r == nil {
		return node
	}
	delete(node.Labels, NodeRolePrefix+r.Pool)
	for key, value := range r.RemovedLabels {
		if !metav1.HasLabel(node.ObjectMeta, key) {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
	}
	return node
}

// tuning is the work of giving one node a kubelet config of its own, or of undoing that.
type tuning struct {
	cluster client.WithWatch
	options options
	node    string
	// mark is the value of TunedNodeLabel.
	mark    string
	objects *objectstate.Applier

	// renderedBefore is the config that an earlier call's pool had, and editShowsBy is set if this call has edited a source of that.
	renderedBefore string
	editShowsBy    time.Time
}

func newTuning(cluster client.WithWatch, node string, opts []Option) *tuning {
	hash := fmt.Sprintf("%.10x", sha256.Sum256([]byte(node)))
	t := &tuning{cluster: cluster, options: newOptions(opts), node: node, mark: node}
	if len(validation.IsValidLabelValue(node)) > 0 {
		t.mark = hash
	}
	// With a field manager for each node, two calls that race for one name cannot both have it.
	t.objects = objectstate.New(objectstate.Config{FieldManager: "nodeworks-tuning-" + hash, Client: cluster})
	return t
}

func (t *tuning) labels() map[string]string {
	return map[string]string{TunedNodeLabel: t.mark}
}

func (t *tuning) created(object metav1.Object) bool {
	return object.GetLabels()[TunedNodeLabel] == t.mark
}

// readNode also returns the node's record, if it has one, and all pools.
func (t *tuning) readNode(ctx context.Context) (*corev1.Node, *record, []mcfgv1.MachineConfigPool, error) {
	node := &corev1.Node{}
	if err := get(ctx, t.cluster, nodeKind, t.node, node); err != nil {
		return nil, nil, nil, err
	}
	moved, err := recordOn(node)
	if err != nil {
		return nil, nil, nil, err
	}
	pools, err := listPools(ctx, t.cluster)
	return node, moved, pools, err
}

// writeNode changes labels and annotations in one write, which fails with a conflict if the node has changed.
func (t *tuning) writeNode(ctx context.Context, before, after *corev1.Node) error {
	if maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations) {
		return nil
	}
	return wrap(t.cluster.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})), "writing node %s", t.node)
}
