package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// noPoolMessage is how the machine config operator fails a KubeletConfig whose pool it has not seen yet. It tries again by itself.
const noPoolMessage = "could not find any MachineConfigPool set for KubeletConfig"

// kubeletConfigAccepted is the condition that newer releases report the outcome in.
const kubeletConfigAccepted mcfgv1.KubeletConfigStatusConditionType = "Accepted"

// ApplyKubeletConfigToNode gives one node the kubelet settings of spec on top of those it has, and keeps the rest
// of its configuration. It moves the node to a new pool called name, which reboots it once, and returns when the
// node is ready again. Called again with the same node and name, it replaces the earlier spec or finishes an interrupted call.
//
// What it cannot do safely is ErrRefused, with the node untouched. revert is never nil: it does what
// RevertKubeletConfigOnNode does, or nothing if this call was refused before its first write.
func ApplyKubeletConfigToNode(ctx context.Context, cluster client.WithWatch, node, name string, spec *mcfgv1.KubeletConfigSpec,
	opts ...Option,
) (revert func(context.Context) error, err error) {
	t := newTuning(cluster, node, opts)
	revert = func(context.Context) error { return nil }
	plan, err := t.plan(ctx, name, spec)
	if err == nil {
		revert = func(ctx context.Context) error { return RevertKubeletConfigOnNode(ctx, cluster, node, opts...) }
		err = t.carryOut(ctx, plan)
	}
	return revert, wrap(err, "applying a kubelet config to node %s", node)
}

func (t *tuning) carryOut(ctx context.Context, plan *TuningPlan) error {
	name := plan.Pool.Name
	if err := persist(ctx, t.options, func(ctx context.Context) error { return t.writeObjects(ctx, plan) }); err != nil {
		return err
	}
	// A node that joined before the pool had rendered everything would reboot twice.
	if err := await(ctx, t.cluster, t.options, step{
		timeout: t.options.startTimeout,
		watches: []watched{{kubeletConfigKind, name}, {poolKind, name}},
		look:    func(ctx context.Context) (observation, error) { return t.lookAtRendering(ctx, plan) },
	}); err != nil {
		return err
	}
	if err := persist(ctx, t.options, func(ctx context.Context) error { return t.moveIn(ctx, plan) }); err != nil {
		return err
	}
	return t.awaitNode(ctx, name, plan.knownFailure)
}

func (t *tuning) writeObjects(ctx context.Context, plan *TuningPlan) error {
	// The pool goes first: a revert finds the name from it, and a KubeletConfig without it fails.
	objects := []client.Object{plan.Pool}
	for _, config := range plan.Copies {
		objects = append(objects, config)
	}
	for _, object := range append(objects, plan.KubeletConfig) {
		// spec.configuration is the machine config operator's to write, but Go cannot leave it out.
		result, err := t.objects.Apply(ctx, object, objectstate.CreateOnly(objectstate.Path{"spec", "configuration"}))
		if err != nil {
			return err
		}
		if pool, isPool := result.Object.(*mcfgv1.MachineConfigPool); isPool {
			t.renderedBefore = cmp.Or(t.renderedBefore, pool.Spec.Configuration.Name)
		} else if result.Action == objectstate.Changed {
			t.editShowsBy = time.Now().Add(NoticeTime)
		}
	}
	_, err := t.objects.Prune(ctx, objectstate.Scope{Kinds: []client.Object{&mcfgv1.MachineConfig{}}, Labels: t.labels()}, objects)
	return err
}

// lookAtRendering is finished when the pool's target config holds the copies and the present spec of the KubeletConfig.
func (t *tuning) lookAtRendering(ctx context.Context, plan *TuningPlan) (observation, error) {
	name := plan.Pool.Name
	var config mcfgv1.KubeletConfig
	if err := get(ctx, t.cluster, kubeletConfigKind, name, &config); err != nil {
		return finished, err
	}
	if accepted, err := outcomeOf(&config); !accepted {
		return pending("KubeletConfig %s has not been accepted yet", name), err
	}
	var pool mcfgv1.MachineConfigPool
	if err := get(ctx, t.cluster, poolKind, name, &pool); err != nil {
		return finished, err
	}
	if HasCondition(&pool, mcfgv1.MachineConfigPoolRenderDegraded, corev1.ConditionTrue) {
		return finished, StateOf(&pool).stalled()
	}
	notYet := pending("pool %s has not rendered the new config yet", name)
	generatedName := generatedConfigName(name, config.Annotations[suffixAnnotation])
	if !HasSource(pool.Spec.Configuration, generatedName) || !plan.hasExactlyCopies(pool.Spec.Configuration) {
		return notYet, nil
	}

	var generated, rendered mcfgv1.MachineConfig
	if err := errors.Join(
		get(ctx, t.cluster, machineConfigKind, generatedName, &generated),
		get(ctx, t.cluster, machineConfigKind, pool.Spec.Configuration.Name, &rendered),
	); err != nil {
		return finished, err
	}
	switch included, err := includesFiles(&rendered, &generated); {
	case included && pool.Spec.Configuration.Name == t.renderedBefore:
		// Neither an edited copy nor a file that has gone would be missed above. An edit may also render the same.
		return pendingUntil(t.editShowsBy, "%s", notYet.Message), nil
	case included || err != nil:
		return finished, err
	case generated.Generation == 1:
		// It has had no other content that the pool could have rendered.
		return finished, refuse("pool %s renders another config over %s, as releases before November 2023 do unless the name sorts after %q",
			name, generatedName, WorkerPool)
	default:
		return notYet, nil
	}
}

// outcomeOf returns ErrRefused if the machine config operator has refused the present spec.
func outcomeOf(config *mcfgv1.KubeletConfig) (accepted bool, err error) {
	conditions := config.Status.Conditions
	if config.Status.ObservedGeneration < config.Generation || len(conditions) == 0 {
		return false, nil
	}
	switch latest := conditions[len(conditions)-1]; {
	case latest.Type == mcfgv1.KubeletConfigSuccess, latest.Type == kubeletConfigAccepted && latest.Status == corev1.ConditionTrue:
		return true, nil
	case strings.Contains(latest.Message, noPoolMessage):
		return false, nil
	default:
		return false, refuse("the machine config operator rejected KubeletConfig %s: %s", config.Name, latest.Message)
	}
}

// moveIn swaps the node's labels, provided that it is still where the plan found it.
func (t *tuning) moveIn(ctx context.Context, plan *TuningPlan) error {
	node, moved, pools, err := t.readNode(ctx)
	if err != nil {
		return err
	}
	home, move, err := planMove(node, moved, pools, plan.Pool)
	if err != nil {
		return err
	}
	if home.Name != plan.From {
		return refuse("node %s has meanwhile moved from pool %s to %s", t.node, plan.From, home.Name)
	}
	return t.writeNode(ctx, node, move.applied(moved.undone(node)))
}

func generatedConfigName(pool, suffix string) string {
	return strings.TrimSuffix(fmt.Sprintf("99-%s-generated-kubelet-%s", pool, suffix), "-")
}
