package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/brief"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/gather"
)

// maxNamedPods keeps the finding short when a whole pool is down.
const maxNamedPods = 5

// checkExporters looks at the DaemonSets themselves: a NUMAResourcesOperator calls one with a broken pod "updating".
func (e *examination) checkExporters(ctx context.Context) {
	var short []*appsv1.DaemonSet
	for i := range e.daemonSets.Items {
		set := &e.daemonSets.Items[i]
		isExporter := slices.ContainsFunc(e.numaOperators.Items, func(owner numav1.NUMAResourcesOperator) bool { return metav1.IsControlledBy(set, &owner) })
		if isExporter && set.Status.NumberReady < set.Status.DesiredNumberScheduled {
			short = append(short, set)
		}
	}
	if len(short) == 0 {
		return // and a healthy cluster is spared a list with a pod for each node
	}
	var pods corev1.PodList
	reads := gather.From(e.cluster)
	reads.List(ctx, "the exporters' pods", &pods, client.MatchingLabels(rte.PodLabels()))
	e.noteIfUnread(reads.Wait()...)
	for _, set := range short {
		message := fmt.Sprintf("%d of %d exporters are ready", set.Status.NumberReady, set.Status.DesiredNumberScheduled)
		if named := nameUnready(set, pods.Items); named != "" {
			message += "; not ready: " + named
		}
		e.fault(Finding{objectOf("DaemonSet", set), reasonPodsNotReady, message, "Describe those pods and read their logs. If pods are missing, see the DaemonSet's events"})
	}
}

func nameUnready(set *appsv1.DaemonSet, pods []corev1.Pod) string {
	var names []string
	for i := range pods {
		pod := &pods[i]
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
		if !ready && metav1.IsControlledBy(pod, set) {
			names = append(names, fmt.Sprintf("%s on %s (%s)", pod.Name, cmp.Or(pod.Spec.NodeName, "no node"), stateOf(pod)))
		}
	}
	return brief.List(names, maxNamedPods)
}

func stateOf(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			return waiting.Reason
		}
	}
	return string(pod.Status.Phase)
}
