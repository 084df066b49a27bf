// Package fleet gives a local cluster simulated NUMA nodes that run the real operator, exporter and
// scheduler from their pods. kube-controller-manager and kube-scheduler must make and place those pods.
package fleet

import (
	"context"
	"maps"
	"path/filepath"
	"sync"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

// Fleet is a set of simulated nodes.
type Fleet struct {
	Runner   *podrunner.Runner
	kubelets *kubelet.Cluster

	mutex   sync.Mutex
	servers map[string]*kubelet.Server
	closers []func()
}

// Start returns a fleet with no nodes. standIns are programs besides our own. The caller must Close it.
func Start(ctx context.Context, cluster *testenv.Cluster, standIns map[string]podrunner.Program) (*Fleet, error) {
	kubelets, err := kubelet.NewCluster(ctx, cluster.Config)
	if err != nil {
		return nil, err
	}
	f := &Fleet{kubelets: kubelets, servers: map[string]*kubelet.Server{}}
	programs := map[string]podrunner.Program{
		"/bin/numaresources-operator":     podrunner.Operator(testenv.Binary("numaresources-operator")),
		"/bin/resource-topology-exporter": {Path: testenv.Binary("resource-topology-exporter"), Prepare: f.prepareExporter},
		"/bin/kube-scheduler":             podrunner.Scheduler(testenv.Binary("numa-scheduler")),
	}
	maps.Copy(programs, standIns)
	f.Runner = podrunner.New(cluster, podrunner.Options{Programs: programs, HostPath: f.hostPath})
	if err := f.Runner.Serve(podrunner.Bound); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Add registers a node.
func (f *Fleet) Add(ctx context.Context, config kubelet.Config, labels map[string]string) error {
	k, err := kubelet.New(config)
	if err != nil {
		return err
	}
	server, err := k.Serve(f.kubelets.Authorizer())
	if err != nil {
		k.Close()
		return err
	}
	f.mutex.Lock()
	f.servers[config.Name], f.closers = server, append(f.closers, server.Close, k.Close)
	f.mutex.Unlock()
	_, err = f.kubelets.Add(ctx, k, kubelet.NodeOptions{Labels: labels, Server: server, RunsElsewhere: f.Runner.Handles})
	return err
}

// Close ends every pod and kubelet. It deletes no object.
func (f *Fleet) Close() {
	f.Runner.Close()
	f.kubelets.Stop()
	for _, closer := range f.closers {
		closer()
	}
}

func (f *Fleet) server(node string) *kubelet.Server {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.servers[node]
}

func (f *Fleet) hostPath(node, path string) string {
	server := f.server(node)
	if server == nil {
		return ""
	}
	return map[string]string{"/sys": server.Sysfs, rte.DefaultPodResourcesDir: server.PodResourcesDir}[path]
}

// prepareExporter maps what the exporter would take from its own defaults.
func (f *Fleet) prepareExporter(launch *podrunner.Launch) error {
	launch.Env[cli.EnvName("config")] = launch.Path(filepath.Join(exporterconfig.Dir, exporterconfig.FileName))
	launch.Env[cli.EnvName("metrics-certs-dir")] = launch.Path("/etc/secrets/rte")
	launch.Env[cli.EnvName("metrics-ip")] = kubelet.Address
	if server := f.server(launch.Pod.Spec.NodeName); server != nil {
		// This stands for kubelet certificates that the cluster's CA has signed.
		launch.Env[cli.EnvName("kubelet-ca-file")] = server.CAFile
	}
	return nil
}
