package podrunner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Pod is a pod that the runner has started.
type Pod struct {
	// Object is the pod as it was when started.
	Object *corev1.Pod

	runner     *Runner
	dir        string
	hosts      map[string]string
	startTime  metav1.Time
	containers []*container

	// stopping ends when the containers are asked to stop, and killing when they no longer are asked.
	stopping, killing context.Context
	stop, kill        context.CancelFunc
	done              chan struct{}
	// changed holds a value after the status may have changed.
	changed chan struct{}
	// tokens holds ServiceAccount tokens by audience.
	tokens sync.Map

	mu sync.Mutex
	// addresses maps the pod's ports to loopback addresses.
	addresses map[int32]string
}

// FromTemplate returns the pod that a workload, such as a Deployment or DaemonSet, would make on a node.
func FromTemplate(workload metav1.Object, template corev1.PodTemplateSpec, node string) *corev1.Pod {
	copied := template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: copied.ObjectMeta, Spec: copied.Spec}
	pod.Namespace, pod.Name, pod.Spec.NodeName = workload.GetNamespace(), strings.TrimSuffix(workload.GetName()+"-"+node, "-"), node
	return pod
}

// Start runs a pod, which need not exist in the cluster, and returns at once. As on a node, a
// container waits for a missing ConfigMap, Secret or ServiceAccount, and restarts by the pod's policy.
func (r *Runner) Start(object *corev1.Pod) (*Pod, error) {
	dir, err := os.MkdirTemp(r.cluster.Dir, "pod-")
	if err != nil {
		return nil, err
	}
	pod := &Pod{
		Object: object.DeepCopy(), runner: r, dir: dir, startTime: metav1.Now().Rfc3339Copy(),
		done: make(chan struct{}), changed: make(chan struct{}, 1), addresses: map[int32]string{},
	}
	if r.options.Hosts != nil {
		pod.hosts = r.options.Hosts(pod.Object)
	}
	for i, spec := range slices.Concat(pod.Object.Spec.InitContainers, pod.Object.Spec.Containers) {
		program, known := r.program(programKey(spec))
		if !known {
			return nil, fmt.Errorf("pod %s, container %s: no program stands in for %q", object.Name, spec.Name, programKey(spec))
		}
		pod.containers = append(pod.containers, newContainer(pod, spec, program, i < len(object.Spec.InitContainers)))
		for _, port := range portsOf(spec) {
			if _, err := pod.mapPort(port); err != nil {
				return nil, err
			}
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return nil, errors.New("the pod runner is closed")
	}
	pod.killing, pod.kill = context.WithCancel(r.ctx)
	pod.stopping, pod.stop = context.WithCancel(pod.killing)
	r.pods = append(r.pods, pod)
	r.running.Go(pod.run)
	return pod, nil
}

// run starts each init container after the one before, then the others together. Sidecars stop last.
func (p *Pod) run() {
	defer p.notify()
	defer close(p.done)
	sidecarsCtx, stopSidecars := context.WithCancel(p.killing)
	var sidecars, mains sync.WaitGroup
	defer func() {
		mains.Wait()
		stopSidecars()
		sidecars.Wait()
	}()
	for _, c := range p.containers {
		switch {
		case !c.init:
			mains.Go(func() { c.supervise(p.stopping) })
		case c.isSidecar():
			sidecars.Go(func() { c.supervise(sidecarsCtx) })
			select {
			case <-c.started:
			case <-p.stopping.Done():
				return
			}
		case !c.supervise(p.stopping):
			return
		}
	}
}

// Stop ends the pod as a deletion does: SIGTERM, then SIGKILL after its grace period.
func (p *Pod) Stop() {
	p.stop()
	<-p.done
}

// Kill ends the pod as the loss of its node would.
func (p *Pod) Kill() {
	p.kill()
	<-p.done
}

// WaitReady waits until the pod is ready. The error says why it is not.
func (p *Pod) WaitReady(ctx context.Context) error {
	err := testenv.Await(ctx, "pod "+p.Object.Name, func(context.Context) error {
		if !p.Ready() {
			return errors.New("not ready")
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, p.Describe())
	}
	return nil
}

// Address returns the loopback host:port behind one of the pod's ports, or "" if it has no such port.
func (p *Pod) Address(port int32) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.addresses[port]
}

// Process returns a container's latest process, or nil if it has had none. Killing it restarts the container.
func (p *Pod) Process(containerName string) *testenv.Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.containers {
		if c.spec.Name == containerName {
			return c.process
		}
	}
	return nil
}

func (p *Pod) mapPort(port int32) (address string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.addresses[port] == "" {
		p.addresses[port], err = testenv.FreeAddress()
	}
	return p.addresses[port], err
}

func (p *Pod) notify() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}
