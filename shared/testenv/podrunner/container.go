package podrunner

import (
	"context"
	"errors"
	"os/exec"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

const (
	// The kubelet's back-off runs from 10 s to 5 min, which no test could wait for.
	firstBackOff, longestBackOff = 250 * time.Millisecond, 4 * time.Second
	volumeRefresh                = time.Second
)

type container struct {
	pod     *Pod
	spec    corev1.Container
	program Program
	init    bool
	// started is closed when the container has first passed its startup probe.
	started     chan struct{}
	markStarted func()

	// The pod's mutex guards these.
	status    corev1.ContainerStatus
	process   *testenv.Process
	lastProbe error
}

func newContainer(pod *Pod, spec corev1.Container, program Program, init bool) *container {
	c := &container{pod: pod, spec: spec, program: program, init: init, started: make(chan struct{})}
	c.markStarted = sync.OnceFunc(func() { close(c.started) })
	c.status = corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, State: waiting("PodInitializing", "")}
	return c
}

func (c *container) isSidecar() bool {
	return c.init && ptr.Deref(c.spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func (c *container) update(change func(*corev1.ContainerStatus)) {
	c.pod.mu.Lock()
	change(&c.status)
	c.pod.mu.Unlock()
	c.pod.notify()
}

// supervise runs the container for as long as the restart policy says, and reports whether it succeeded.
func (c *container) supervise(ctx context.Context) bool {
	for backOff := firstBackOff; ctx.Err() == nil; backOff = min(2*backOff, longestBackOff) {
		if launch, err := c.prepare(ctx); err != nil {
			c.update(func(s *corev1.ContainerStatus) { s.State = waiting("CreateContainerConfigError", err.Error()) })
		} else {
			succeeded := c.runOnce(ctx, launch)
			if ctx.Err() != nil || !c.restartsAfter(succeeded) {
				return succeeded && ctx.Err() == nil
			}
			c.update(func(s *corev1.ContainerStatus) {
				s.LastTerminationState, s.State = s.State, waiting("CrashLoopBackOff", "")
				s.RestartCount++
			})
		}
		sleep(ctx, backOff)
	}
	return false
}

func (c *container) restartsAfter(succeeded bool) bool {
	switch policy := c.pod.Object.Spec.RestartPolicy; {
	case c.isSidecar():
		return true
	case policy == corev1.RestartPolicyNever:
		return false
	case policy == corev1.RestartPolicyOnFailure || c.init:
		return !succeeded
	}
	return true
}

func (c *container) runOnce(ctx context.Context, launch *Launch) (succeeded bool) {
	began := metav1.Now().Rfc3339Copy()
	c.update(func(s *corev1.ContainerStatus) {
		s.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: began}}
	})
	ctx, end := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	helpers.Go(func() { c.probe(ctx, launch, end) })
	helpers.Go(func() {
		// As on a node, a volume keeps its files while its source cannot be read.
		wait.UntilWithContext(ctx, func(ctx context.Context) { _ = launch.writeVolumes(ctx) }, volumeRefresh)
	})
	err := c.execute(ctx, c.program, launch, func(process *testenv.Process) {
		c.update(func(*corev1.ContainerStatus) { c.process = process })
	})
	end()
	helpers.Wait()

	ended := &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: began, FinishedAt: metav1.Now().Rfc3339Copy()}
	if err != nil {
		ended.Reason, ended.Message, ended.ExitCode = "Error", err.Error(), exitCode(err)
	}
	c.update(func(s *corev1.ContainerStatus) {
		s.State, s.Started = corev1.ContainerState{Terminated: ended}, new(false)
		s.Ready = c.init && !c.isSidecar() && err == nil
	})
	return err == nil
}

// execute runs a program to its end. When ctx ends first, a process gets SIGTERM and its grace period.
func (c *container) execute(ctx context.Context, program Program, launch *Launch, began func(*testenv.Process)) error {
	if program.Run != nil {
		return program.Run(ctx, launch)
	}
	process, err := c.pod.runner.cluster.StartProcess(testenv.Command{Path: program.Path, Args: launch.Args, Env: launch.environ()})
	if err != nil {
		return err
	}
	began(process)
	select {
	case <-process.Done():
	case <-ctx.Done():
		if c.pod.killing.Err() == nil {
			process.Signal(syscall.SIGTERM)
		}
		grace := ptr.Deref(c.pod.Object.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		select {
		case <-process.Done():
		case <-c.pod.killing.Done():
		case <-time.After(time.Duration(grace) * time.Second):
		}
		process.Kill()
	}
	return process.Wait()
}

func exitCode(err error) int32 {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 1
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int32(status.Signal())
	}
	return int32(exit.ExitCode())
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
