package podrunner

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Bound picks the pods that have a node.
func Bound(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }

// Serve does a kubelet's part for the cluster's pods that it Handles and that pick accepts, until Close:
// it starts them, reports their status and finishes their deletion. Pass Bound, unless the cluster has
// no scheduler. Making pods from a Deployment or DaemonSet is kube-controller-manager's part.
func (r *Runner) Serve(pick func(*corev1.Pod) bool) error {
	core, err := corev1client.NewForConfig(r.cluster.Config)
	if err != nil {
		return fmt.Errorf("watching pods: %w", err)
	}
	// Only the informer's one goroutine touches this.
	served := map[types.UID]*Pod{}
	observe := func(item any) {
		object := item.(*corev1.Pod)
		over := object.Status.Phase == corev1.PodSucceeded || object.Status.Phase == corev1.PodFailed
		if served[object.UID] == nil && (!over || object.DeletionTimestamp != nil) && r.Handles(object) && pick(object) {
			pod, err := r.Start(object)
			if err != nil {
				klog.ErrorS(err, "Cannot start a pod", "pod", klog.KObj(object))
				return
			}
			served[object.UID] = pod
			r.running.Go(func() { pod.report(r.ctx) })
		}
		if pod := served[object.UID]; pod != nil && object.DeletionTimestamp != nil {
			pod.stop()
			pod.notify()
		}
	}
	forget := func(item any) {
		if tombstone, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
			item = tombstone.Obj
		}
		if uid := item.(*corev1.Pod).UID; served[uid] != nil {
			served[uid].stop()
			served[uid].notify()
			delete(served, uid)
		}
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(core.RESTClient(), "pods", corev1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: toolscache.ResourceEventHandlerFuncs{
			AddFunc:    observe,
			DeleteFunc: forget,
			UpdateFunc: func(before, after any) {
				// After a broken watch, a pod of the same name may be another pod.
				if before.(*corev1.Pod).UID != after.(*corev1.Pod).UID {
					forget(before)
				}
				observe(after)
			},
		},
	})
	r.running.Go(func() { informer.RunWithContext(r.ctx) })
	return nil
}

var errGone = errors.New("the pod is gone")

// report keeps the cluster's copy of the pod up to date until that is gone.
func (p *Pod) report(ctx context.Context) {
	for {
		switch err := p.writeStatus(ctx); {
		case errors.Is(err, errGone) || apierrors.IsNotFound(err) || ctx.Err() != nil:
			return
		case err != nil:
			if !apierrors.IsConflict(err) {
				klog.ErrorS(err, "Cannot report a pod's status; trying again", "pod", klog.KObj(p.Object))
			}
			sleep(ctx, eagerPeriod)
		default:
			select {
			case <-p.changed:
			case <-ctx.Done():
			}
		}
	}
}

func (p *Pod) writeStatus(ctx context.Context) error {
	var live corev1.Pod
	if err := p.get(ctx, p.Object.Name, &live); err != nil {
		return err
	}
	if live.UID != p.Object.UID {
		return errGone
	}
	writer := p.runner.cluster.Client
	if live.DeletionTimestamp != nil && isClosed(p.done) {
		return writer.Delete(ctx, &live, client.GracePeriodSeconds(0), client.Preconditions{UID: &live.UID})
	}
	before := live.Status.DeepCopy()
	if p.fillStatus(&live.Status); equality.Semantic.DeepEqual(before, &live.Status) {
		return nil
	}
	return writer.Status().Update(ctx, &live)
}
