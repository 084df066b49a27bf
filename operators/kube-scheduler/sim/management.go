package sim

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

// Where manifests/kube-scheduler installs the operator.
const (
	OperatorNamespace = "nodeworks-kube-scheduler"
	OperatorName      = "kube-scheduler-operator"
	OperatorCommand   = "/usr/bin/" + OperatorName
)

// Kinds registers every kind that the operator reads or writes.
var Kinds = hosted.Kinds

// helpGate matches a gate in kube-scheduler --help.
var helpGate = regexp.MustCompile(`kube:(\w+)=true\|false`)

// SchedulerPods returns the options with which a pod runner starts schedulers for the guest on the real
// kube-scheduler. OpenShift's hyperkube is that same binary here, less the gates that it does not know,
// of which OpenShift's build only warns. Both look at their Lease every 250 ms in place of 26 s, so that a
// change of leader is quick enough to watch.
func SchedulerPods(ctx context.Context, guest *testenv.Cluster) (podrunner.Options, error) {
	server, err := url.Parse(guest.Config.Host)
	if err != nil {
		return podrunner.Options{}, err
	}
	binary := testenv.Asset("kube-scheduler")
	help, err := exec.CommandContext(ctx, binary, "--help").Output()
	if err != nil {
		return podrunner.Options{}, fmt.Errorf("asking kube-scheduler for its gates: %w", err)
	}
	known := map[string]bool{}
	for _, match := range helpGate.FindAllStringSubmatch(string(help), -1) {
		known[match[1]] = true
	}

	plain := podrunner.Program{Path: binary, Prepare: func(launch *podrunner.Launch) error {
		launch.Args = append(launch.Args, "--leader-elect-retry-period=250ms")
		return podrunner.Scheduler(binary).Prepare(launch)
	}}
	hyperkube := podrunner.Program{Path: binary, Prepare: func(launch *podrunner.Launch) error {
		launch.Args = slices.DeleteFunc(launch.Args, func(arg string) bool {
			setting, isGate := strings.CutPrefix(arg, scheduler.FeatureGatesFlag)
			name, _, _ := strings.Cut(setting, "=")
			return arg == scheduler.ComponentName || isGate && !known[name]
		})
		return plain.Prepare(launch)
	}}
	return podrunner.Options{
		Programs: map[string]podrunner.Program{"hyperkube": hyperkube, scheduler.ComponentName: plain},
		Hosts:    func(*corev1.Pod) map[string]string { return map[string]string{"kube-apiserver:6443": server.Host} },
	}, nil
}
