package podrunner

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// Launch is a container about to start, with everything mapped.
type Launch struct {
	Pod *corev1.Pod
	// Args follow the first word of the command.
	Args []string
	Env  map[string]string
	// Kubeconfig is the path of a kubeconfig for the pod's ServiceAccount, or "" if it mounts no token.
	Kubeconfig string

	container *container
	// root holds whatever the container has outside its mounts.
	root string
	// mounts has the longest path first.
	mounts []mount
}

// Address returns the loopback host:port behind a port of the pod, whether the pod declares it or not.
func (l *Launch) Address(port int32) (string, error) {
	return l.container.pod.mapPort(port)
}

// Path returns where a path of the container is on this machine.
func (l *Launch) Path(inContainer string) string {
	for _, m := range l.mounts {
		if inContainer == m.path || strings.HasPrefix(inContainer, m.path+"/") {
			return m.local + strings.TrimPrefix(inContainer, m.path)
		}
	}
	return filepath.Join(l.root, inContainer)
}

// Flag returns the last value of a flag, given as --name=value or --name value, or "".
func (l *Launch) Flag(name string) string {
	if values := l.flagValues(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (l *Launch) flagValues(name string) []string {
	var values []string
	for i, arg := range l.Args {
		if rest, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			values = append(values, rest)
		} else if arg == "--"+name && i+1 < len(l.Args) {
			values = append(values, l.Args[i+1])
		}
	}
	return values
}

func (c *container) prepare(ctx context.Context) (*Launch, error) {
	launch := &Launch{Pod: c.pod.Object, container: c, root: filepath.Join(c.pod.dir, "roots", c.spec.Name)}
	if err := os.MkdirAll(launch.root, 0o700); err != nil {
		return nil, err
	}
	if err := launch.mountVolumes(ctx); err != nil {
		return nil, err
	}
	declared, err := c.environment(ctx)
	if err != nil {
		return nil, err
	}
	if launch.Kubeconfig, err = c.pod.kubeconfig(ctx); err != nil {
		return nil, err
	}

	launch.Env = map[string]string{"HOME": launch.root, "TMPDIR": launch.root, "HOSTNAME": launch.Pod.Name}
	if launch.Kubeconfig != "" {
		launch.Env["KUBECONFIG"] = launch.Kubeconfig
	}
	for name, value := range declared {
		launch.Env[name] = launch.mapValue(name, value)
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		launch.Env[name] = c.pod.runner.deadEnd.URL
	}
	delete(launch.Env, "NO_PROXY")
	delete(launch.Env, "no_proxy")

	args := slices.Concat(c.spec.Command[min(1, len(c.spec.Command)):], c.spec.Args)
	for i := range args {
		args[i] = workload.Expand(args[i], declared)
	}
	launch.Args = launch.mapArgs(args)
	if c.program.Prepare != nil {
		err = c.program.Prepare(launch)
	}
	return launch, err
}

func (l *Launch) environ() []string {
	var environ []string
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		environ = append(environ, name+"="+l.Env[name])
	}
	return environ
}
