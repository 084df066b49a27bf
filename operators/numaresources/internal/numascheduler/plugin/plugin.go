// Package plugin is the scheduler plugin. It lets a pod onto a node only if the kubelet there is sure to admit it.
package plugin

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/numascheduler/nodecache"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
)

// Plugin serves one profile.
type Plugin struct {
	handle   fwk.Handle
	cache    *nodecache.Cache
	scorer   scorer
	preempts bool
}

var (
	_ fwk.PreFilterPlugin   = (*Plugin)(nil)
	_ fwk.FilterPlugin      = (*Plugin)(nil)
	_ fwk.PreScorePlugin    = (*Plugin)(nil)
	_ fwk.ScorePlugin       = (*Plugin)(nil)
	_ fwk.ReservePlugin     = (*Plugin)(nil)
	_ fwk.SignPlugin        = (*Plugin)(nil)
	_ fwk.EnqueueExtensions = (*Plugin)(nil)
)

// NewFactory returns the plugin's factory for one scheduler process. Its profiles share their reservations.
func NewFactory() frameworkruntime.PluginFactory {
	var shared *nodecache.Cache
	return func(ctx context.Context, configuration runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		args, err := readArgs(configuration)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", schedulerconfig.ArgsKind, err)
		}
		if shared == nil {
			if shared, err = startCache(ctx, args, handle); err != nil {
				return nil, err
			}
		}
		return &Plugin{
			handle:   handle,
			cache:    shared,
			scorer:   newScorer(args.ScoringStrategy),
			preempts: args.PreemptionMode == schedulerconfig.PreemptionEnabled,
		}, nil
	}
}

func readArgs(configuration runtime.Object) (*schedulerconfig.Args, error) {
	args := &schedulerconfig.Args{}
	if raw, given := configuration.(*runtime.Unknown); given {
		if err := yaml.UnmarshalStrict(raw.Raw, args); err != nil {
			return nil, err
		}
	}
	return args, args.Validate()
}

func startCache(ctx context.Context, args *schedulerconfig.Args, handle fwk.Handle) (*nodecache.Cache, error) {
	lag := ledger.DefaultLag
	if seconds := args.CacheResyncPeriodSeconds; seconds != nil && *seconds > 0 {
		lag = time.Duration(*seconds) * time.Second
	}
	cache := nodecache.New(lag, func(pods map[string]*corev1.Pod) { handle.Activate(klog.FromContext(ctx), pods) })
	if err := cache.Follow(handle.SharedInformerFactory(), handle.KubeConfig()); err != nil {
		return nil, err
	}
	registerMetrics(cache)
	go cache.Run(ctx)
	return cache, nil
}

// Name implements fwk.Plugin.
func (*Plugin) Name() string { return schedulerconfig.PluginName }

// SignPod lets the scheduler reuse its ranking of nodes for a run of like pods.
func (*Plugin) SignPod(_ context.Context, pod *corev1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	return []fwk.SignFragment{{Key: schedulerconfig.PluginName, Value: admission.NewPod(pod).Shape().Value()}}, nil
}

// EventsToRegister names the events after which a rejected pod is tried again. Changes to a node's
// zones are not among them: a hint could fire before the cache has the change, so the cache activates pods itself.
func (*Plugin) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	return []fwk.ClusterEventWithHint{
		{Event: fwk.ClusterEvent{Resource: fwk.Node, ActionType: fwk.Add | fwk.UpdateNodeTaint | fwk.UpdateNodeLabel}},
		{Event: fwk.ClusterEvent{Resource: fwk.TargetPod, ActionType: fwk.UpdatePodScaleDown}},
		{Event: fwk.ClusterEvent{Resource: fwk.AssignedPod, ActionType: fwk.Delete}, QueueingHintFn: afterNominationEnds},
	}, nil
}

// The scheduler tells of a nomination that ends, which the cache knows nothing of, as the deletion of a pod.
func afterNominationEnds(_ klog.Logger, _ *corev1.Pod, deleted, _ any) (fwk.QueueingHint, error) {
	if pod, known := deleted.(*corev1.Pod); known && pod.Spec.NodeName != "" {
		return fwk.QueueSkip, nil
	}
	return fwk.Queue, nil
}
