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
	pods := flags.Int("plugin-pods", 10, "plugin: pods on each node beside the exporter, of which up to three are pinned.")
	return report.Suite{Name: "plugin", Peer: "kubectl get -o json", Run: func(ctx context.Context, table *report.Table) (err error) {
		cluster, err := startCluster(ctx)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, cluster.Stop()) }()
		if err := populate(ctx, cluster, *nodes, *pods); err != nil {
			return err
		}
		return measure(ctx, table, cluster, fmt.Sprintf("%d nodes, %d pods", *nodes, *nodes*(*pods+1)))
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
		code      int
		// says shows that the command did its work.
		says string
	}{
		{command: "topology", hasTarget: true, says: "largest pinned pod"},
		{command: "topology -o json", hasTarget: true, says: "largestPod"},
		{command: "explain pod " + waitingPod, says: "fits on"},
		{command: "status", hasTarget: true, code: cli.ExitNo, says: "not ready: exporter-"},
	} {
		ours, err := median(func() error {
			result, err := pluginrun.Run(ctx, cluster.Kubeconfig, strings.Fields(run.command)...)
			if err == nil && (result.Code != run.code || !strings.Contains(result.Stdout, run.says)) {
				err = fmt.Errorf("%s should say %q and exit with %d, and exited with %d: %s", run.command, run.says, run.code, result.Code, result.Stderr)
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
