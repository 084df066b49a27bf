// Package pluginrun runs the built kubectl plugin, for its tests, the demo and benchmarks.
package pluginrun

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Result is how a run ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the plugin from the repository's root, against the cluster of a kubeconfig. An exit code is no error.
func Run(ctx context.Context, kubeconfig string, args ...string) (Result, error) {
	command := exec.CommandContext(ctx, testenv.Binary("kubectl-nodeworks"), args...)
	// An empty environment keeps the user's contexts, preferences and proxies out.
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + filepath.Join(filepath.Dir(kubeconfig), "home")}
	command.Dir = testenv.RepoFile(".")
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	if exit, ended := errors.AsType[*exec.ExitError](err); err != nil && (!ended || !exit.Exited()) {
		return Result{}, fmt.Errorf("kubectl nodeworks %s: %w", strings.Join(args, " "), err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: command.ProcessState.ExitCode()}, nil
}
