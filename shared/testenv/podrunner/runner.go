// Package podrunner starts pods as local processes, from the very objects that were written for them.
//
// There are no containers, so the runner maps instead: mount paths to folders, host names to loopback
// addresses and ports to free ones, wherever they appear in arguments, the environment or mounted text.
// A process inherits no environment. It acts as its pod's ServiceAccount through $KUBECONFIG, and its
// proxy variables point at a server that refuses everything, which keeps HTTP clients on loopback.
// Images, users, resource limits and security contexts are not simulated.
package podrunner

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Options says how the world of a pod maps to this machine.
type Options struct {
	// Programs stand in for what images hold. The key is the first word of a container's command, or
	// its image if it has no command. Stand-ins for cat and for HyperShift's availability prober and
	// token minter are built in.
	Programs map[string]Program
	// Hosts gives, for a pod, the loopback host:port behind each host:port that it names.
	Hosts func(*corev1.Pod) map[string]string
	// HostPath gives the local path behind a hostPath volume on a node. With nil or "" the volume
	// is under an empty folder of that node, never on this machine's own root.
	HostPath func(node, path string) string
}

// Program stands in for a command of an image. It has either a Path or a Run.
type Program struct {
	// Path is a local binary.
	Path string
	// Run does the program's work in this process, until that is done or ctx ends.
	Run func(ctx context.Context, launch *Launch) error
	// Prepare may change a launch after mapping. It is the place for what a program would take from
	// its own defaults, which the runner cannot see: a path, or listening on every address.
	Prepare func(launch *Launch) error
}

// Runner runs the pods of one cluster.
type Runner struct {
	cluster *testenv.Cluster
	options Options
	// deadEnd is every process's HTTP proxy. Clients bypass a proxy for loopback addresses only.
	deadEnd *httptest.Server

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	pods []*Pod
}

// New returns a runner that reads volumes and identities from the cluster. The caller must Close it.
func New(cluster *testenv.Cluster, options Options) *Runner {
	ctx, cancel := context.WithCancel(context.Background())
	deadEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "the pod runner maps no host "+r.Host, http.StatusForbidden)
	}))
	return &Runner{cluster: cluster, options: options, deadEnd: deadEnd, ctx: ctx, cancel: cancel}
}

// Close kills every pod and waits until they are gone.
func (r *Runner) Close() {
	r.mu.Lock()
	r.cancel()
	r.mu.Unlock()
	r.running.Wait()
	r.deadEnd.Close()
}

// Handles reports whether the runner has a program for each of a pod's containers.
func (r *Runner) Handles(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(container corev1.Container) bool {
		_, known := r.program(programKey(container))
		return !known
	})
}

// Pods returns the pods of a namespace that have been started and not yet stopped, and that carry all the labels.
func (r *Runner) Pods(namespace string, labels map[string]string) []*Pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.pods), func(pod *Pod) bool {
		for key, value := range labels {
			if pod.Object.Labels[key] != value {
				return true
			}
		}
		return pod.Object.Namespace != namespace || pod.stopping.Err() != nil
	})
}

func (r *Runner) program(key string) (Program, bool) {
	if program, ok := r.options.Programs[key]; ok {
		return program, true
	}
	program, ok := builtIn[key]
	return program, ok
}

func programKey(container corev1.Container) string {
	if len(container.Command) > 0 {
		return container.Command[0]
	}
	return container.Image
}
