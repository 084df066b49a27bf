package exporter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/kubeletapi"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/sysfs"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// session holds what stays the same for as long as one kubelet process runs.
type session struct {
	connection int64
	began      time.Time
	end        context.CancelFunc
	machine    []sysfs.Zone
	settings   kubeletSettings
	// hadConfigz is set if the kubelet before this one gave its settings.
	hadConfigz bool
	settled    bool
}

// errStarting marks answers that are well formed, but come from a kubelet that does not yet know its own state.
var errStarting = errors.New("the kubelet is still starting")

func (e *exporter) beginSession(ctx context.Context, connection int64) error {
	machine, err := sysfs.Read(os.DirFS(e.options.Sysfs))
	if err != nil {
		return fmt.Errorf("reading sysfs at %s: %w", e.options.Sysfs, err)
	}
	next := &session{connection: connection, began: time.Now(), machine: machine}
	if previous := e.session; previous != nil {
		previous.end()
		next.hadConfigz = previous.settings.live.Load() != nil || (previous.hadConfigz && !previous.settled)
	}
	ctx, next.end = context.WithCancel(ctx)
	e.session = next

	klog.FromContext(ctx).Info("Connected to the kubelet", "zones", len(machine))
	next.settings.readFile(klog.FromContext(ctx), e.options.KubeletConfigFile)
	if e.options.ReadConfigz {
		next.settings.ask(ctx, func(ctx context.Context) (topology.Settings, error) {
			node, _ := e.node.Get(e.options.NodeName)
			return e.configz.Read(ctx, node.kubelet)
		}, e.wake)
	}
	return nil
}

// checkSettled refuses the answers of a kubelet that has just started. It serves podresources before its
// managers run and before it has its pods, and would seem to have no resources, or all of them free.
// A kubelet may also have been set up anew, so after Options.Settling its answers stand.
func (e *exporter) checkSettled(answers kubeletapi.Answers, states podStates) error {
	s := e.session
	if s.settled {
		return nil
	}
	if sign := e.signOfStarting(answers, states); sign != "" && time.Since(s.began) < e.options.Settling {
		return fmt.Errorf("%w: %s", errStarting, sign)
	}
	s.settled = true
	return nil
}

func (e *exporter) signOfStarting(answers kubeletapi.Answers, states podStates) string {
	var expected topology.Settings
	if live := e.session.settings.live.Load(); live != nil {
		expected = *live
	} else if e.session.hadConfigz {
		return "it does not serve /configz"
	} else if stored := e.topology.Stored(); stored != nil {
		if before, err := topology.Decode(stored); err == nil {
			expected = before.Kubelet.Settings
		}
	}
	if expected.CPUManagerPolicy == topology.CPUPolicyStatic && len(answers.Allocatable.CpuIds) == 0 {
		return "it has no allocatable CPUs"
	}
	if expected.MemoryManagerPolicy == topology.MemoryPolicyStatic && len(answers.Allocatable.Memory) == 0 {
		return "it has no allocatable memory"
	}
	listed := listedNames(answers.Pods)
	for name, state := range states {
		if state.MayHold && state.Acknowledged && !state.Finished && !state.Deleting && !listed.Has(name) {
			return "it does not list all its running pods"
		}
	}
	return ""
}
