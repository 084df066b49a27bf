package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// Command is a program to run beside a cluster.
type Command struct {
	Path string
	Args []string
	// Env is the whole environment: nothing is inherited.
	Env []string
}

// Process is a running Command. It ends with its cluster, or with this program however that ends.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	done    chan struct{}
	exitErr error
}

// StartProcess starts a program, with its output in a log file under Dir.
func (c *Cluster) StartProcess(command Command) (*Process, error) {
	tether, err := c.writeTether(command.Path)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(tether + ".log")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.CommandContext(context.Background(), tether, command.Args...)
	cmd.Env = append([]string{}, command.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	// A group of its own keeps Ctrl-C from it, so that its owner can stop things in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", command.Path, err)
	}
	process := &Process{cmd: cmd, logPath: log.Name(), done: make(chan struct{})}
	go func() {
		process.exitErr = cmd.Wait()
		close(process.done)
	}()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, process)
	return process, nil
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to end. The error is nil if it exited with 0.
func (p *Process) Wait() error {
	<-p.done
	return p.exitErr
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // fails only for a process that has ended
}

// Stop ends the process as the kubelet would, with SIGTERM first, and returns how it exited.
func (p *Process) Stop() error {
	p.Signal(syscall.SIGTERM)
	timer := time.AfterFunc(Patience, p.Kill)
	defer timer.Stop()
	return p.Wait()
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	content, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// Tail returns the end of the log, for an error message.
func (p *Process) Tail() string {
	const kept = 40
	lines := strings.SplitAfter(p.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-kept):], "")
}

// Usage is what a process has consumed so far.
type Usage struct {
	CPU time.Duration
	// Resident and PeakResident are in bytes, and include the pages of the binary.
	Resident, PeakResident uint64
}

// Usage reads the running process's figures from /proc, so it needs Linux.
func (p *Process) Usage() (Usage, error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return Usage{}, err
	}
	stat, err := proc.Stat()
	if err != nil {
		return Usage{}, err
	}
	status, err := proc.NewStatus()
	if err != nil {
		return Usage{}, err
	}
	cpu := time.Duration(stat.CPUTime() * float64(time.Second))
	return Usage{CPU: cpu, Resident: status.VmRSS, PeakResident: status.VmHWM}, nil
}
