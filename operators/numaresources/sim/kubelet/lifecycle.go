package kubelet

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// podRecord is what a node remembers of a pod that it has decided on.
type podRecord struct {
	uid      types.UID
	result   Result
	decided  time.Time
	started  bool
	reported corev1.PodPhase
}

// handlePods takes pods one at a time, in the order of the watch, as the kubelet's sync loop does.
func (n *Node) handlePods(ctx context.Context) {
	for {
		name, stopped := n.queue.Get()
		if stopped || ctx.Err() != nil {
			return
		}
		n.working.Lock()
		err := errors.Join(n.syncPod(ctx, name), n.publish(ctx))
		n.working.Unlock()
		if err == nil {
			n.queue.Forget(name)
		} else {
			klog.FromContext(ctx).V(2).Info("Will try a simulated pod again", "pod", name, "err", err)
			n.queue.AddRateLimited(name)
		}
		n.queue.Done(name)
	}
}

func (n *Node) syncPod(ctx context.Context, name cache.ObjectName) error {
	object, _, err := n.cluster.pods.GetStore().GetByKey(name.String())
	if err != nil {
		return err
	}
	pod, _ := object.(*corev1.Pod)
	record := n.pods[name]
	if record != nil && (pod == nil || pod.UID != record.uid) {
		n.kubelet.Remove(record.uid)
		delete(n.pods, name)
		record = nil
	}
	if pod == nil || pod.Spec.NodeName != n.kubelet.Name() {
		return nil
	}
	elsewhere := n.options.RunsElsewhere != nil && n.options.RunsElsewhere(pod)

	switch {
	case pod.DeletionTimestamp != nil && !elsewhere:
		n.kubelet.Remove(pod.UID)
		return n.finishDeletion(ctx, pod)
	case podutil.IsPodTerminal(pod):
		// To end a pod, set its phase: there are no containers that could exit.
		n.kubelet.Finish(pod.UID)
		return nil
	case record == nil:
		record = &podRecord{uid: pod.UID, result: n.kubelet.Allocate(pod), decided: time.Now()}
		n.pods[name] = record
	}

	phase := n.advance(name, record)
	if phase == record.reported || (elsewhere && record.result.Admitted) {
		return nil
	}
	if err := n.patchStatus(ctx, pod, podStatus(pod, record, phase)); err != nil {
		return err
	}
	record.reported = phase
	return nil
}

// advance starts the pod's containers when that is due, and returns its phase.
func (n *Node) advance(name cache.ObjectName, record *podRecord) corev1.PodPhase {
	if !record.result.Admitted {
		return corev1.PodFailed
	}
	if rest := n.options.StartDelay - time.Since(record.decided); rest > 0 {
		n.queue.AddAfter(name, rest)
		return corev1.PodPending
	}
	if !record.started {
		n.kubelet.Start(record.uid)
		record.started = true
	}
	return corev1.PodRunning
}

func podStatus(pod *corev1.Pod, record *podRecord, phase corev1.PodPhase) corev1.PodStatus {
	status := corev1.PodStatus{Phase: phase, StartTime: new(metav1.NewTime(record.decided))}
	if phase == corev1.PodFailed {
		status.Reason, status.Message = record.result.Reason, "Pod was rejected: "+record.result.Message
	}
	if phase != corev1.PodRunning {
		return status
	}
	now := metav1.Now()
	for _, condition := range []corev1.PodConditionType{corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name:    container.Name,
			Image:   container.Image,
			Ready:   true,
			Started: new(true),
			State:   corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	return status
}

// finishDeletion first reports a final phase where a finalizer, such as a Job's, may wait for one.
func (n *Node) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	if len(pod.Finalizers) > 0 && !podutil.IsPodTerminal(pod) {
		if err := n.patchStatus(ctx, pod, corev1.PodStatus{Phase: corev1.PodFailed}); err != nil {
			return err
		}
	}
	err := n.cluster.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name,
		metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	return ignoreGone(err)
}

func (n *Node) patchStatus(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus) error {
	// The UID keeps the patch from a later pod of the same name.
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   corev1.PodStatus  `json:"status"`
	}{metav1.ObjectMeta{UID: pod.UID}, status})
	if err != nil {
		return err
	}
	_, err = n.cluster.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	return ignoreGone(err)
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
