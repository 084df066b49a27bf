// Package stage gives the demo's chapters a local cluster and one way to show and check their steps.
package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/internal/pluginrun"
)

// Chapter shows one operator at work.
type Chapter struct {
	// Name picks the chapter on the command line.
	Name  string
	Title string
	// AddToScheme lists the kinds that Run reads or writes through Stage.Client.
	AddToScheme runtime.SchemeBuilder
	// Run returns an error if a step did not turn out as it says.
	Run func(context.Context, *Stage) error
}

// Stage is the cluster that all chapters share, with the real kube-controller-manager and kube-scheduler.
type Stage struct {
	*testenv.Cluster
	out      io.Writer
	cleanups []func() error
}

// Start starts the cluster. The caller must Close the stage.
func Start(out io.Writer, chapters []Chapter) (*Stage, error) {
	var options testenv.Options
	for _, chapter := range chapters {
		options.AddToScheme.Register(chapter.AddToScheme...)
	}
	cluster, err := testenv.Start(options)
	if err != nil {
		return nil, err
	}
	stage := &Stage{Cluster: cluster, out: out, cleanups: []func() error{cluster.Stop}}
	_, managerErr := cluster.StartControllerManager()
	_, schedulerErr := cluster.StartScheduler()
	if err := errors.Join(managerErr, schedulerErr); err != nil {
		return nil, errors.Join(err, stage.Close())
	}
	return stage, nil
}

// Defer registers a clean-up for the end of the demo, so that --keep leaves everything running.
// Processes started on the cluster need none.
func (s *Stage) Defer(cleanup func() error) {
	s.cleanups = append(s.cleanups, cleanup)
}

// Background runs a stand-in until the end of the demo.
func (s *Stage) Background(ctx context.Context, run func(context.Context) error) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	s.Defer(func() error {
		cancel()
		return <-ended
	})
}

// InOrder runs a chapter's steps, up to the first that fails.
func InOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close runs the clean-ups, the last first, and stops the cluster.
func (s *Stage) Close() error {
	var errs []error
	for _, cleanup := range slices.Backward(s.cleanups) {
		errs = append(errs, cleanup())
	}
	return errors.Join(errs...)
}

// Step announces what comes next.
func (s *Stage) Step(format string, args ...any) {
	fmt.Fprintf(s.out, "\n* %s\n", fmt.Sprintf(format, args...))
}

// Say prints text under the current step.
func (s *Stage) Say(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintf(s.out, "    %s\n", strings.TrimRight(line, "\n"))
	}
}

// Show runs kubectl from the repository's root, and prints the command and its output.
func (s *Stage) Show(ctx context.Context, args ...string) error {
	s.Say("$ kubectl %s", strings.Join(args, " "))
	output, err := s.Kubectl(ctx, args...)
	s.Say("%s", output)
	return err
}

// ShowPlugin runs the kubectl plugin, and prints the command and its output. That must hold each of the
// expected texts, and the plugin must exit with code.
func (s *Stage) ShowPlugin(ctx context.Context, code int, args []string, expected ...string) error {
	command := "kubectl nodeworks " + strings.Join(args, " ")
	s.Say("$ %s", command)
	result, err := pluginrun.Run(ctx, s.Kubeconfig, args...)
	if err != nil {
		return err
	}
	s.Say("%s", result.Stdout)
	if result.Code != code {
		return fmt.Errorf("%s exited with %d, not %d: %s", command, result.Code, code, result.Stderr)
	}
	for _, text := range expected {
		if !strings.Contains(result.Stdout, text) {
			return fmt.Errorf("%s did not say %q", command, text)
		}
	}
	return nil
}

// Check waits until check returns nil, then prints claim as shown.
func (s *Stage) Check(ctx context.Context, claim string, check func(context.Context) error) error {
	if err := testenv.Await(ctx, claim, check); err != nil {
		return err
	}
	s.Say("ok: %s", claim)
	return nil
}
