package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reservedNames are OpenShift's own pools and node roles.
var reservedNames = []string{MasterPool, WorkerPool, "control-plane", "arbiter"}

// TuningPlan is what ApplyKubeletConfigToNode writes.
type TuningPlan struct {
	// From is the pool that the node leaves, and returns to on a revert.
	From string
	// RemovedLabels are taken from the node, so that it leaves a custom pool.
	RemovedLabels map[string]string
	Pool          *mcfgv1.MachineConfigPool
	// KubeletConfig holds the node's present settings with the new ones on top.
	KubeletConfig *mcfgv1.KubeletConfig
	// Copies are the MachineConfigs that the node has from a custom pool.
	Copies []*mcfgv1.MachineConfig

	knownFailure string
}

// PlanKubeletConfigForNode makes the checks of ApplyKubeletConfigToNode and returns what that would write. It only reads.
func PlanKubeletConfigForNode(ctx context.Context, cluster client.WithWatch, node, name string, spec *mcfgv1.KubeletConfigSpec, opts ...Option) (*TuningPlan, error) {
	plan, err := newTuning(cluster, node, opts).plan(ctx, name, spec)
	return plan, wrap(err, "planning a kubelet config for node %s", node)
}

// inventory is what a plan is made from.
type inventory struct {
	node           *corev1.Node
	moved          *record
	pools          []mcfgv1.MachineConfigPool
	configs        mcfgv1.MachineConfigList
	kubeletConfigs mcfgv1.KubeletConfigList
	// claimants are the nodes that have the temporary pool's role label.
	claimants *metav1.PartialObjectMetadataList
}

func (t *tuning) plan(ctx context.Context, name string, spec *mcfgv1.KubeletConfigSpec) (*TuningPlan, error) {
	if spec == nil {
		return nil, refuse("no kubelet config was given")
	}
	if err := checkName(name); err != nil {
		return nil, err
	}
	have := inventory{claimants: metadataList(nodeKind)}
	if err := persist(ctx, t.options, func(ctx context.Context) (err error) {
		if have.node, have.moved, have.pools, err = t.readNode(ctx); err != nil {
			return err
		}
		return errors.Join(
			wrap(t.cluster.List(ctx, &have.configs), "listing MachineConfigs"),
			wrap(t.cluster.List(ctx, &have.kubeletConfigs), "listing KubeletConfigs"),
			wrap(t.cluster.List(ctx, have.claimants, client.HasLabels{NodeRolePrefix + name}), "listing nodes"),
		)
	}); err != nil {
		return nil, err
	}

	plan := &TuningPlan{Pool: t.newPool(name), knownFailure: failureOf(have.node)}
	home, move, err := planMove(have.node, have.moved, have.pools, plan.Pool)
	if err != nil {
		return nil, err
	}
	plan.From, plan.RemovedLabels = home.Name, move.RemovedLabels
	if err := t.checkNameIsFree(&have, plan.Pool); err != nil {
		return nil, err
	}
	// A node that is already in the temporary pool must stay open to a better spec, whatever state the last one left it in.
	if have.moved == nil {
		if err := checkCanRoll(have.node, home); err != nil {
			return nil, err
		}
	}
	if err := t.inherit(plan, &have, home, spec); err != nil {
		return nil, err
	}
	return plan, nil
}

func checkName(name string) error {
	if slices.Contains(reservedNames, name) {
		return refuse("the name %s is OpenShift's own: choose another", name)
	}
	// The generated config's name becomes a finalizer, which is as short as a label.
	longest := validation.DNS1123LabelMaxLength - len(generatedConfigName("", ""))
	if len(validation.IsDNS1123Label(name)) > 0 || len(name) > longest {
		return refuse("the name %q must be at most %d lower-case letters, digits and inner dashes", name, longest)
	}
	return nil
}

func (t *tuning) newPool(name string) *mcfgv1.MachineConfigPool {
	return &mcfgv1.MachineConfigPool{
		Name: name, Labels: labels.Merge(t.labels(), labels.Set{MachineConfigLabelKey: name}),
		Spec: mcfgv1.MachineConfigPoolSpec{
			MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: MachineConfigLabelKey, Operator: metav1.LabelSelectorOpIn, Values: []string{name, WorkerPool}},
			}},
			NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{NodeRolePrefix + name: ""}},
		},
	}
}

// planMove returns the node's own pool, and the label swap that puts it in the temporary pool and no other custom one.
func planMove(node *corev1.Node, moved *record, pools []mcfgv1.MachineConfigPool, temporary *mcfgv1.MachineConfigPool) (*mcfgv1.MachineConfigPool, *record, error) {
	if moved != nil && moved.Pool != temporary.Name {
		return nil, nil, refuse("node %s already has the kubelet config %s: use that name, or revert first", node.Name, moved.Pool)
	}
	node = moved.undone(node)
	pools = slices.DeleteFunc(slices.Clone(pools), func(pool mcfgv1.MachineConfigPool) bool { return pool.Name == temporary.Name })
	home, err := homeOf(node, pools)
	if err != nil {
		return nil, nil, err
	}
	if home.Name == MasterPool || slices.ContainsFunc(reservedNames, func(role string) bool {
		return role != WorkerPool && metav1.HasLabel(node.ObjectMeta, NodeRolePrefix+role)
	}) {
		return nil, nil, refuse("node %s belongs to the control plane, which cannot be in a custom pool", node.Name)
	}

	moves := []*record{{Pool: temporary.Name}}
	for _, key := range removableLabels(node) {
		moves = append(moves, &record{Pool: temporary.Name, RemovedLabels: map[string]string{key: node.Labels[key]}})
	}
	withTemporary := append(slices.Clone(pools), *temporary)
	for _, move := range moves {
		if pool, _ := PoolForNode(withTemporary, move.applied(node)); pool != nil && pool.Name == temporary.Name {
			return home, move, nil
		}
	}
	return nil, nil, refuse("node %s cannot leave pool %s, which selects it only by labels that must stay", node.Name, home.Name)
}

func homeOf(node *corev1.Node, pools []mcfgv1.MachineConfigPool) (*mcfgv1.MachineConfigPool, error) {
	switch home, err := PoolForNode(pools, node); {
	case err != nil:
		return nil, refuse("%w", err)
	case isWindows(node):
		return nil, refuse("node %s runs Windows, which the machine config operator does not manage", node.Name)
	case home == nil:
		return nil, refuse("no MachineConfigPool selects node %s by its own labels", node.Name)
	default:
		return home, nil
	}
}

// removableLabels lists roles first. It leaves out worker's, and Kubernetes' own labels, which the kubelet would put back as it reboots.
func removableLabels(node *corev1.Node) []string {
	var roles, others []string
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		switch {
		case key == NodeRolePrefix+WorkerPool:
		case strings.HasPrefix(key, NodeRolePrefix):
			roles = append(roles, key)
		case !strings.Contains(key, "kubernetes.io/") && !strings.Contains(key, "k8s.io/"):
			others = append(others, key)
		}
	}
	return append(roles, others...)
}

// checkNameIsFree makes sure that the new objects replace nobody's, and reach no node but ours.
func (t *tuning) checkNameIsFree(have *inventory, temporary *mcfgv1.MachineConfigPool) error {
	name := temporary.Name
	var clashes []string
	clash := func(when bool, format string, args ...any) {
		if when {
			clashes = append(clashes, fmt.Sprintf(format, args...))
		}
	}
	for i := range have.pools {
		pool := &have.pools[i]
		selector, err := ConfigSelector(pool)
		clash(pool.Name == name && !t.created(pool), "MachineConfigPool %s exists", name)
		clash(pool.Name != name && t.created(pool), "MachineConfigPool %s is left from an earlier call, so revert first", pool.Name)
		clash(pool.Name != name && err == nil && selector.Matches(labels.Merge(t.labels(), labels.Set{MachineConfigLabelKey: name})),
			"MachineConfigPool %s would select its configs", pool.Name)
	}
	for i := range have.kubeletConfigs.Items {
		config := &have.kubeletConfigs.Items[i]
		selects, _ := SelectsKubeletConfig(temporary, config)
		clash(config.Name == name && !t.created(config), "KubeletConfig %s exists", name)
		clash(config.Name == name && config.DeletionTimestamp != nil, "KubeletConfig %s is being deleted", name)
		clash(config.Name != name && selects, "KubeletConfig %s would select its pool", config.Name)
	}
	for i := range have.configs.Items {
		config := &have.configs.Items[i]
		clash(config.Labels[MachineConfigLabelKey] == name && !t.created(config) && !isGenerated(config), "MachineConfig %s has that role", config.Name)
	}
	for i := range have.claimants.Items {
		claimant := have.claimants.Items[i].Name
		clash(claimant != t.node || have.moved == nil, "node %s has that role", claimant)
	}
	if len(clashes) > 0 {
		return refuse("the name %s cannot be used: %s", name, strings.Join(clashes, "; "))
	}
	return nil
}

// checkCanRoll refuses a move that would not finish, or could not be undone.
func checkCanRoll(node *corev1.Node, home *mcfgv1.MachineConfigPool) error {
	switch failure := failureOf(node); {
	case home.Spec.Paused:
		return refuse("pool %s is %w: node %s would get its pending changes, and could not return", home.Name, ErrPaused, node.Name)
	case failure != "":
		return refuse("node %s is %w: %s", node.Name, ErrDegraded, failure)
	case isIdle(node) && !isInService(node):
		return refuse("node %s is cordoned or not ready, so it would not be updated", node.Name)
	default:
		return nil
	}
}
