// Package plugin times the kubectl plugin on a large cluster, beside kubectl fetching the raw topologies.
package plugin

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
	"github.com/nodeworks-operators/nodeworks/tools/internal/pluginrun"
)

const (
	target = 2 * time.Second
	rounds = 5
)

// Suite returns the suite and adds its flags.
func Suite(flags *flag.FlagSet) report.Suite {
	nodes := flags.Int("plugin-nodes", 2000, "plugin: nodes in the cluster.")
	pods := flags.Int("plugin-pods", 10, "plugin: pods on each node, of which up to three are pinned.")
	return report.Suite{Name: "plugin", Peer: "kubectl get -o json", Run: func(ctx context.Context, table *report.Table) (err error) {
		cluster, err := startCluster(ctx)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, cluster.Stop()) }()
		if err := populate(ctx, cluster, *nodes, *pods); err != nil {
			return err
		}
		return measure(ctx, table, cluster, fmt.Sprintf("%d nodes, %d pods", *nodes, *nodes**pods))
	}}
}

func measure(ctx context.Context, table *report.Table, cluster *testenv.Cluster, size string) error {
	peer, err := median(func() error {
		_, err := cluster.Kubectl(ctx, "get", "noderesourcetopologies", "--output=json")
		return err
	})
	if err != nil {
		return err
	}
	for _, run := range []struct {
		command   string
		hasTarget bool
		// mayRefuse is for status: no operator runs here.
		mayRefuse bool
	}{
		{command: "topology", hasTarget: true},
		{command: "topology -o json", hasTarget: true},
		{command: "explain pod " + waitingPod},
		{command: "status", hasTarget: true, mayRefuse: true},
	} {
		ours, err := median(func() error {
			result, err := pluginrun.Run(ctx, cluster.Kubeconfig, strings.Fields(run.command)...)
			if err == nil && result.Code != 0 && (!run.mayRefuse || result.Code == cli.ExitFailed) {
				err = fmt.Errorf("%s exited with %d: %s", run.command, result.Code, result.Stderr)
			}
			return err
		})
		if err != nil {
			return err
		}
		row := report.Row{
			Work: run.command + ", " + size, Peer: report.Seconds(peer).Text, Ours: report.Seconds(ours).Text,
			Ratio: fmt.Sprintf("%.2fx", peer.Seconds()/ours.Seconds()),
		}
		if run.hasTarget {
			row.Target, row.Missed = report.Seconds(target).Text, ours > target
		}
		table.Add(row)
	}
	return nil
}

func median(run func() error) (time.Duration, error) {
	times := make([]time.Duration, rounds)
	for i := range times {
		start := time.Now()
		if err := run(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	return report.Median(times), nil
}
