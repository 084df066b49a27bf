package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WaitForCondition waits until the pool has the condition with that status. A timeout of zero leaves the limit to ctx.
// Updated and Updating count only once they describe the pool's present spec, and Updated=True means what it does to WaitForMCPUpdated.
func WaitForCondition(ctx context.Context, cluster client.WithWatch, pool string, kind mcfgv1.MachineConfigPoolConditionType,
	status corev1.ConditionStatus, timeout time.Duration, opts ...Option,
) error {
	settings := newOptions(opts)
	err := await(ctx, cluster, settings, step{timeout: timeout, watches: settings.watches(pool), look: func(ctx context.Context) (observation, error) {
		pools, err := readPools(ctx, cluster, pool)
		if err != nil {
			return finished, err
		}
		if kind == mcfgv1.MachineConfigPoolUpdated && status == corev1.ConditionTrue {
			return settings.judge(ctx, cluster, pools)
		}
		now := &pools[0]
		outdated := now.Status.ObservedGeneration < now.Generation && (kind == mcfgv1.MachineConfigPoolUpdated || kind == mcfgv1.MachineConfigPoolUpdating)
		if !outdated && HasCondition(now, kind, status) {
			return finished, nil
		}
		return about(StateOf(now)), nil
	}})
	return wrap(err, "waiting for pool %s to have %s=%s", pool, kind, status)
}

// WaitForMCPUpdated waits until every node of the pool is ready on the config that the pool now names.
// It ends at once, with a *StalledError, if the pool is degraded or is paused with work pending.
// A pool takes some seconds to notice a change: after making one, use WithSource or WaitForMCPStable.
func WaitForMCPUpdated(ctx context.Context, cluster client.WithWatch, pool string, opts ...Option) error {
	return WaitForPools(ctx, cluster, []string{pool}, opts...)
}

// WaitForAllMCPStable is WaitForPools for every pool, including those created meanwhile.
func WaitForAllMCPStable(ctx context.Context, cluster client.WithWatch, opts ...Option) error {
	return WaitForPools(ctx, cluster, nil, opts...)
}

// WaitForPools waits for one moment at which all the pools are as WaitForMCPUpdated wants them. No names means all pools.
func WaitForPools(ctx context.Context, cluster client.WithWatch, names []string, opts ...Option) error {
	settings := newOptions(opts)
	var largest int32
	err := await(ctx, cluster, settings, step{timeout: settings.rolloutTimeout(largest), watches: settings.watches(names...), look: func(ctx context.Context) (observation, error) {
		pools, err := readPools(ctx, cluster, names...)
		if err != nil {
			return finished, err
		}
		for i := range pools {
			largest = max(largest, pools[i].Status.MachineCount)
		}
		seen, err := settings.judge(ctx, cluster, pools)
		seen.timeout = settings.rolloutTimeout(largest)
		return seen, err
	}})
	return wrap(err, "waiting for pools to update")
}

// WaitForMCPStable waits until a change has been rolled out, given the pool as it was read before the change.
// It succeeds also if the rollout is already over. With WithSource or WithoutSource, that is the change
// and only the pool's name is used. If the pool shows no sign of a change within the start timeout, the error is ErrNoRollout.
func WaitForMCPStable(ctx context.Context, cluster client.WithWatch, before *mcfgv1.MachineConfigPool, opts ...Option) error {
	settings := newOptions(opts)
	err := awaitStart(ctx, cluster, settings, []string{before.Name}, func(now *mcfgv1.MachineConfigPool) (bool, error) {
		if len(settings.sources) > 0 {
			return settings.unmetSource(now.Spec.Configuration) == "", StateOf(now).stalled()
		}
		return hasChanged(before, now), StateOf(now).stalled()
	})
	if err != nil {
		return fmt.Errorf("waiting for pool %s to begin updating: %w", before.Name, err)
	}
	return WaitForMCPUpdated(ctx, cluster, before.Name, opts...)
}

// WaitForAtLeastOneMCPUpdating waits until any pool has Updating=True. Past the start timeout, the error is ErrNoRollout.
func WaitForAtLeastOneMCPUpdating(ctx context.Context, cluster client.WithWatch, opts ...Option) error {
	err := awaitStart(ctx, cluster, newOptions(opts), nil, func(now *mcfgv1.MachineConfigPool) (bool, error) {
		return HasCondition(now, mcfgv1.MachineConfigPoolUpdating, corev1.ConditionTrue), nil
	})
	return wrap(err, "waiting for a pool to begin updating")
}

func awaitStart(ctx context.Context, cluster client.WithWatch, opts options, names []string, started func(*mcfgv1.MachineConfigPool) (bool, error)) error {
	var answered bool
	err := await(ctx, cluster, opts, step{timeout: opts.startTimeout, watches: opts.watches(names...), look: func(ctx context.Context) (observation, error) {
		pools, err := readPools(ctx, cluster, names...)
		if ctx.Err() == nil {
			answered = err == nil
		}
		seen := pending("no rollout has begun")
		for i := range pools {
			if yes, err := started(&pools[i]); yes || err != nil {
				return finished, err
			}
			seen.Pools = append(seen.Pools, StateOf(&pools[i]))
		}
		return seen, err
	}})
	if errors.Is(err, ErrTimeout) && answered {
		return fmt.Errorf("%w within %s: %w", ErrNoRollout, opts.startTimeout, ErrTimeout)
	}
	return err
}

// hasChanged looks for any trace of a rollout, running or over. A node that joins or leaves moves neither the config nor the generation.
func hasChanged(before, now *mcfgv1.MachineConfigPool) bool {
	was, is := findCondition(before, mcfgv1.MachineConfigPoolUpdated), findCondition(now, mcfgv1.MachineConfigPoolUpdated)
	return HasCondition(now, mcfgv1.MachineConfigPoolUpdating, corev1.ConditionTrue) ||
		now.Spec.Configuration.Name != before.Status.Configuration.Name ||
		now.Status.MachineCount != before.Status.MachineCount ||
		was != nil && is != nil && (was.Status != is.Status || !was.LastTransitionTime.Equal(&is.LastTransitionTime))
}

// judge is finished when all the pools are updated as the options ask.
func (o options) judge(ctx context.Context, cluster client.Reader, pools []mcfgv1.MachineConfigPool) (observation, error) {
	configs := metadataList(machineConfigKind)
	if o.awaitRendering {
		if err := cluster.List(ctx, configs); err != nil {
			return finished, fmt.Errorf("listing MachineConfigs: %w", err)
		}
	}
	var seen observation
	var waiting []string
	var stalls []error
	for i := range pools {
		pool, state := &pools[i], StateOf(&pools[i])
		seen.Pools, stalls = append(seen.Pools, state), append(stalls, state.stalled())
		switch unmet := o.unmetSource(pool.Status.Configuration); {
		case state.Phase != Updated:
			waiting = append(waiting, state.String())
		case unmet != "":
			waiting = append(waiting, fmt.Sprintf("pool %s %s", pool.Name, unmet))
		case o.awaitRendering && !hasRendered(pool, configs.Items):
			waiting = append(waiting, fmt.Sprintf("pool %s has yet to render the MachineConfigs that it selects", pool.Name))
		}
	}
	seen.Message = strings.Join(waiting, "; ")
	// A pool that has just been repaired looks stalled for as long as one that has just been changed looks updated.
	if time.Now().Before(o.notBefore) {
		seen.Message, seen.lookAgain = cmp.Or(seen.Message, "all looks updated, but a recent change may have yet to show"), o.notBefore
		return seen, nil
	}
	return seen, errors.Join(stalls...)
}

func (o options) unmetSource(configuration mcfgv1.MachineConfigPoolStatusConfiguration) string {
	for _, name := range slices.Sorted(maps.Keys(o.sources)) {
		switch has := HasSource(configuration, name); {
		case o.sources[name] && !has:
			return "does not have MachineConfig " + name + " yet"
		case !o.sources[name] && has:
			return "still has MachineConfig " + name
		}
	}
	return ""
}

func hasRendered(pool *mcfgv1.MachineConfigPool, configs []metav1.PartialObjectMetadata) bool {
	selector, err := ConfigSelector(pool)
	if err != nil {
		return false
	}
	selected := sets.New[string]()
	for i := range configs {
		if selector.Matches(labels.Set(configs[i].Labels)) {
			selected.Insert(configs[i].Name)
		}
	}
	return selected.Equal(sourceNames(pool.Spec.Configuration))
}

func sourceNames(configuration mcfgv1.MachineConfigPoolStatusConfiguration) sets.Set[string] {
	names := sets.New[string]()
	for _, source := range configuration.Source {
		names.Insert(source.Name)
	}
	return names
}

func (o options) watches(pools ...string) []watched {
	watches := []watched{{kind: poolKind}}
	if len(pools) == 1 {
		watches[0].name = pools[0]
	}
	if o.awaitRendering {
		watches = append(watches, watched{kind: machineConfigKind})
	}
	return watches
}

// readPools returns one snapshot of the named pools, or of all if none is named.
func readPools(ctx context.Context, cluster client.Reader, names ...string) ([]mcfgv1.MachineConfigPool, error) {
	if len(names) == 1 {
		pools := make([]mcfgv1.MachineConfigPool, 1)
		if err := get(ctx, cluster, poolKind, names[0], &pools[0]); err != nil {
			return nil, err
		}
		return pools, nil
	}
	pools, err := listPools(ctx, cluster)
	if err != nil || len(names) == 0 {
		return pools, err
	}
	for _, name := range names {
		if poolNamed(pools, name) == nil {
			return nil, apierrors.NewNotFound(mcfgv1.Resource("machineconfigpools"), name)
		}
	}
	return slices.DeleteFunc(pools, func(pool mcfgv1.MachineConfigPool) bool { return !slices.Contains(names, pool.Name) }), nil
}

func about(state PoolState) observation {
	return observation{Message: state.String(), Pools: []PoolState{state}}
}

func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
