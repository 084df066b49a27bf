package podrunner

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Ready reports whether every container runs and passes its readiness probe.
func (p *Pod) Ready() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ready()
}

func (p *Pod) ready() bool {
	for _, c := range p.containers {
		if !c.status.Ready {
			return false
		}
	}
	return p.stopping.Err() == nil
}

// Status returns the pod's status as a kubelet would report it.
func (p *Pod) Status() corev1.PodStatus {
	var status corev1.PodStatus
	p.fillStatus(&status)
	return status
}

// fillStatus sets the kubelet's part of a status and keeps the rest.
func (p *Pod) fillStatus(status *corev1.PodStatus) {
	p.mu.Lock()
	defer p.mu.Unlock()
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	initialized, failed := true, false
	for _, c := range p.containers {
		ended := c.status.State.Terminated
		if c.init {
			status.InitContainerStatuses = append(status.InitContainerStatuses, *c.status.DeepCopy())
			initialized = initialized && c.hasInitialized()
		} else {
			status.ContainerStatuses = append(status.ContainerStatuses, *c.status.DeepCopy())
		}
		failed = failed || !c.isSidecar() && (ended == nil || ended.ExitCode != 0)
	}
	switch over := isClosed(p.done); {
	case over && failed:
		status.Phase = corev1.PodFailed
	case over:
		status.Phase = corev1.PodSucceeded
	case initialized && isClosed(p.containers[len(p.containers)-1].started):
		status.Phase = corev1.PodRunning
	default:
		status.Phase = corev1.PodPending
	}
	if status.StartTime == nil {
		status.StartTime = new(p.startTime)
	}
	status.HostIP, status.HostIPs = loopback, []corev1.HostIP{{IP: loopback}}
	status.PodIP, status.PodIPs = loopback, []corev1.PodIP{{IP: loopback}}
	setCondition(status, corev1.PodInitialized, initialized)
	setCondition(status, corev1.ContainersReady, p.ready())
	setCondition(status, corev1.PodReady, p.ready())
}

func (c *container) hasInitialized() bool {
	if c.isSidecar() {
		return isClosed(c.started)
	}
	return c.status.Ready
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	for i, existing := range status.Conditions {
		if existing.Type == kind {
			if existing.Status != condition.Status {
				status.Conditions[i] = condition
			}
			return
		}
	}
	status.Conditions = append(status.Conditions, condition)
}

// Describe returns each container's state, last probe and the end of its log, for a failure message.
func (p *Pod) Describe() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var text strings.Builder
	for _, c := range p.containers {
		fmt.Fprintf(&text, "pod %s, container %s: %v, %d restarts, before that %v, last probe: %v\n",
			p.Object.Name, c.spec.Name, &c.status.State, c.status.RestartCount, &c.status.LastTerminationState, c.lastProbe)
		if c.process != nil {
			text.WriteString(c.process.Tail())
		}
	}
	return text.String()
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
