// Package plugin times the kubectl plugin on a large cluster, beside kubectl fetching the raw topologies.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
	"github.com/nodeworks-operators/nodeworks/tools/internal/pluginrun"
)

const (
	target   = 2 * time.Second
	podsEach = 10
)

// Suites returns the suites.
func Suites() []report.Suite {
	suite := func(name string, realPods bool) report.Suite {
		return report.Suite{Name: name, Peer: "kubectl get -o json", Run: func(ctx context.Context, run *report.Run) (err error) {
			cluster, err := startCluster(ctx)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, cluster.Stop()) }()
			nodes := run.Sized(2000)
			if err := populate(ctx, cluster, nodes, realPods); err != nil {
				return err
			}
			return measure(ctx, run, cluster, nodes)
		}}
	}
	return []report.Suite{suite("plugin", false), suite("plugin-real-pods", true)}
}

func measure(ctx context.Context, run *report.Run, cluster *testenv.Cluster, nodes int) (err error) {
	var peer time.Duration
	if !run.Alone {
		if peer, err = median(run, func() error {
			_, err := cluster.Kubectl(ctx, "get", "noderesourcetopologies", "--output=json")
			return err
		}); err != nil {
			return err
		}
	}
	for _, call := range []struct {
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
		ours, err := median(run, func() error {
			result, err := pluginrun.Run(ctx, cluster.Kubeconfig, strings.Fields(call.command)...)
			if err == nil && (result.Code != call.code || !strings.Contains(result.Stdout, call.says)) {
				err = fmt.Errorf("%s should say %q and exit with %d, and exited with %d: %s", call.command, call.says, call.code, result.Code, result.Stderr)
			}
			return err
		})
		if err != nil {
			return err
		}
		row := report.Row{Work: fmt.Sprintf("%s, %d nodes, %d pods", call.command, nodes, nodes*(podsEach+1)), Ours: report.Seconds(ours).Text}
		if !run.Alone {
			row.Peer, row.Ratio = report.Seconds(peer).Text, fmt.Sprintf("%.2fx", peer.Seconds()/ours.Seconds())
		}
		if call.hasTarget {
			row.Target, row.Missed = report.Seconds(target).Text, ours > target
		}
		run.Add(row)
		args := strings.Fields(call.command)
		usage, err := sampleUsage(cluster, append(args, run.ProfileFlags(strings.Join(args, ""))...))
		if err != nil {
			return err
		}
		run.AddCost(call.command, nodes, "nodes", usage)
	}
	return measureFloor(ctx, run, cluster)
}

// sampleUsage watches one more run. What the kernel says of a child that has ended includes its parent's memory.
func sampleUsage(cluster *testenv.Cluster, args []string) (last testenv.Usage, err error) {
	process, err := cluster.StartProcess(testenv.Command{
		Path: testenv.Binary("kubectl-nodeworks"), Args: args, Env: []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + cluster.Dir},
	})
	if err != nil {
		return last, err
	}
	for {
		select {
		case <-process.Done():
			return last, nil
		case <-time.After(2 * time.Millisecond):
			if usage, err := process.Usage(); err == nil && usage.PeakResident > 0 {
				last = usage
			}
		}
	}
}

func median(run *report.Run, work func() error) (time.Duration, error) {
	times := make([]time.Duration, run.Rounds)
	for i := range times {
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	return report.Median(times), nil
}
