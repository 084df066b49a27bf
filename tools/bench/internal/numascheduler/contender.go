package numascheduler

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numarig"
)

const schedulerName = "topo-aware-scheduler"

// contender is a scheduler and the exporter that goes with it.
type contender struct {
	name, path string
	args       []string
	exporter   numarig.Exporter
	// blind is set for the default scheduler, which reads no topology.
	blind bool
	// unlimited lifts the limit on its requests.
	unlimited bool
}

// start runs the scheduler on the configuration that the operator writes by default.
func (c contender) start(ctx context.Context, cluster *testenv.Cluster) (*testenv.Process, error) {
	config := "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nprofiles: [{schedulerName: " + schedulerName + "}]\n"
	if !c.blind {
		var err error
		if config, err = renderedConfig(ctx); err != nil {
			return nil, err
		}
	}
	config += fmt.Sprintf("clientConnection:\n  kubeconfig: %q\n", cluster.Kubeconfig)
	if c.unlimited {
		config += "  qps: 100000\n  burst: 100000\n"
	}
	path := filepath.Join(cluster.Dir, "scheduler.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		return nil, err
	}
	return cluster.StartProcess(testenv.Command{Path: c.path, Args: append([]string{"--config=" + path, "--secure-port=0", "--leader-elect=false"}, c.args...)})
}

func stop(scheduler *testenv.Process) {
	_ = scheduler.Stop() // without leader election, kube-scheduler calls any end a failure
}

// renderedConfig asks for OpenShift 4.20, whose kubelet lists no finished pods, like the simulated one.
func renderedConfig(ctx context.Context) (string, error) {
	output, err := exec.CommandContext(ctx, testenv.Binary("numaresources-operator"), "render", "--platform=OpenShift", "--platform-version=4.20",
		"-f", testenv.RepoFile("manifests/numaresources/samples/scheduler.yaml")).CombinedOutput()
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(output)); err == nil; {
		var object corev1.ConfigMap
		if err = decoder.Decode(&object); object.Kind == "ConfigMap" {
			return object.Data["config.yaml"], err
		}
	}
	return "", errors.Join(fmt.Errorf("rendering the scheduler's ConfigMap: %s", output), err)
}

func newPod(cpus int64) *corev1.Pod {
	pod := kubelet.PinnedPod("", cpus, cpus*kubelet.GiB/2)
	pod.GenerateName, pod.Spec.SchedulerName = fmt.Sprintf("cpus-%d-", cpus), schedulerName
	return pod
}
