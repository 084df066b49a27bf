package handover

import (
	"context"
	"slices"

	"github.com/spf13/pflag"

	"github.com/nodeworks-operators/nodeworks/shared/workload"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

// ours returns the installations of one of our operators, less those inside a hosted control plane.
func (c *cluster) ours(ctx context.Context, operator installed.Operator) ([]*program, error) {
	snapshot, err := installed.Read(ctx, c, operator)
	if err != nil {
		return nil, err
	}
	installations, _ := snapshot.Installations(operator)
	var programs []*program
	for _, installation := range installations {
		if installation.Method == installed.HyperShift {
			continue
		}
		found, err := c.readProgram(ctx, installation.Namespace, installation.Deployment)
		if err != nil {
			return nil, err
		}
		if found != nil {
			programs = append(programs, found)
		}
	}
	return programs, nil
}

// requireOurs has the plan go on only with our operator at work. It starts one that a hand-back stopped.
func (c *cluster) requireOurs(p *plan, operator installed.Operator, candidates []*program) {
	if len(candidates) == 0 {
		p.refuse("our %s operator is not installed; install it first, which alone changes nothing", operator)
		return
	}
	chosen := candidates[max(slices.IndexFunc(candidates, (*program).isReady), 0)]
	if chosen.recordedReplicas() == 0 {
		c.requireReady(p, "our operator", chosen)
		return
	}
	p.add(c.resuming(chosen)...)
	p.add(c.awaitingPod(chosen.Deployment))
}

// settings are the flags of our operators that decide whether one would take a job.
type settings struct {
	namespace, leaseNamespace string
	observeOnly, leaderElect  bool
}

// settings reads the operator's arguments and environment as the operator does. A value that it would refuse keeps its pod from being ready.
func (p *program) settings() settings {
	var s settings
	flags := pflag.NewFlagSet(p.Name, pflag.ContinueOnError)
	flags.StringVar(&s.namespace, "namespace", "", "")
	flags.StringVar(&s.leaseNamespace, "leader-elect-resource-namespace", "", "")
	flags.BoolVar(&s.observeOnly, "observe-only", false, "")
	flags.BoolVar(&s.leaderElect, "leader-elect", true, "")
	_ = workload.ProgramOf(p.Deployment).ReadFlags(flags)
	return s
}

// serves reports whether the operator's --namespace leaves that one in.
func (s settings) serves(namespace string) bool { return s.namespace == "" || s.namespace == namespace }
