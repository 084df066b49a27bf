// Package rollout holds what the commands that wait for the machine config operator share: the time limit, the progress and the outcome.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// Connect returns a client once the cluster has answered. A wait would put up with one that never does.
func Connect(env *plugin.Env) (client.WithWatch, error) {
	cluster, err := env.Client(corev1.AddToScheme, mcfgv1.Install)
	if err != nil {
		return nil, err
	}
	if _, err := cluster.IsObjectNamespaced(&mcfgv1.MachineConfigPool{}); meta.IsNoMatchError(err) {
		return nil, errors.New("this cluster has no MachineConfigPools: the command needs OpenShift's machine config operator")
	} else if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return cluster, nil
}

// Timeout is the value of --timeout. Zero leaves the limits to package mcp.
type Timeout time.Duration

// AddTimeoutFlag adds --timeout to a command.
func AddTimeoutFlag(command *cobra.Command) *Timeout {
	timeout := new(Timeout)
	command.Flags().Var(timeout, "timeout", "How long to wait in all, such as 45m. Default: 30m for each node of the pool.")
	return timeout
}

// Follow runs work within the limit, and shows its progress on standard error.
func (t *Timeout) Follow(command *cobra.Command, work func(context.Context, ...mcp.Option) error) error {
	ctx, limit := command.Context(), time.Duration(*t)
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, mcp.ErrTimeout)
		defer cancel()
	}
	show, stop := startProgress(command.ErrOrStderr())
	defer stop()
	return work(ctx, mcp.WithTimeout(limit), mcp.WithProgress(show))
}

// Set implements pflag.Value.
func (t *Timeout) Set(value string) error {
	limit, err := time.ParseDuration(value)
	if err != nil || limit <= 0 {
		return errors.New("use a time above zero with its unit, such as 90s or 45m")
	}
	*t = Timeout(limit)
	return nil
}

func (t *Timeout) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

// Type implements pflag.Value.
func (*Timeout) Type() string { return "duration" }
