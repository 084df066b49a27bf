package podrunner

import (
	"cmp"
	"fmt"
	"net"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// Operator is the Program of a binary built on package operator. Unless the pod's environment says where
// to serve metrics and probes, it maps the container's ports named metrics and health, or else the default ones.
func Operator(path string) Program {
	return Program{Path: path, Prepare: func(launch *Launch) error {
		named := func(name string) int32 { return portNumber(launch.container.spec, intstr.FromString(name)) }
		ports := map[string]int32{"metrics-bind-address": cmp.Or(named("metrics"), 8080), "health-addr": cmp.Or(named("health"), 8081)}
		for flag, port := range ports {
			address, err := launch.Address(port)
			if err != nil {
				return err
			}
			if name := cli.EnvName(flag); launch.Env[name] == "" {
				launch.Env[name] = address
			}
		}
		return nil
	}}
}

// Scheduler is the Program of kube-scheduler or of a build of it with more plugins. It listens on
// loopback only. A scheduler reads no $KUBECONFIG, so one that would use its pod's identity is told of it.
func Scheduler(path string) Program {
	return Program{Path: path, Prepare: func(launch *Launch) error {
		launch.Args = append(launch.Args, "--bind-address="+loopback)
		if launch.Flag("secure-port") == "" {
			address, err := launch.Address(10259)
			if err != nil {
				return err
			}
			_, port, _ := net.SplitHostPort(address)
			launch.Args = append(launch.Args, "--secure-port="+port)
		}
		if launch.Kubeconfig == "" {
			return nil
		}
		for _, flag := range []string{"kubeconfig", "authentication-kubeconfig", "authorization-kubeconfig"} {
			if launch.Flag(flag) == "" {
				launch.Args = append(launch.Args, "--"+flag+"="+launch.Kubeconfig)
			}
		}
		return connectSchedulerConfig(launch)
	}}
}

// connectSchedulerConfig puts the pod's identity in a copy of the file, beside which --kubeconfig is ignored.
func connectSchedulerConfig(launch *Launch) error {
	original := launch.Flag("config")
	if original == "" {
		return nil
	}
	content, err := os.ReadFile(original)
	if err != nil {
		return err
	}
	var config unstructured.Unstructured
	if err := yaml.Unmarshal(content, &config); err != nil {
		return fmt.Errorf("reading the scheduler's configuration: %w", err)
	}
	if own, _, _ := unstructured.NestedString(config.Object, "clientConnection", "kubeconfig"); own != "" {
		return nil
	}
	if err := unstructured.SetNestedField(config.Object, launch.Kubeconfig, "clientConnection", "kubeconfig"); err != nil {
		return err
	}
	if content, err = config.MarshalJSON(); err != nil {
		return err
	}
	connected := launch.Path("/connected-config.json")
	launch.Args = append(launch.Args, "--config="+connected)
	return writeFile(connected, content)
}
