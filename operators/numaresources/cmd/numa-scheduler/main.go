// Command numa-scheduler is kube-scheduler with a plugin that predicts the kubelet's NUMA admission.
package main

import (
	"os"

	componentcli "k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register"          // --logging-format=json
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // the client's metrics, as kube-scheduler has them
	_ "k8s.io/component-base/metrics/prometheus/version"  // likewise

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/numascheduler/command"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

func main() {
	scheduler := command.New()
	finishProfile := cli.AddCPUProfileFlag(scheduler.Flags())
	code := componentcli.Run(scheduler)
	finishProfile()
	os.Exit(code)
}
