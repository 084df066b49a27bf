package watch

import (
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// trimmed makes a cache transform of a function that edits one kind of object.
func trimmed[T client.Object](trim func(T)) toolscache.TransformFunc {
	return func(item any) (any, error) {
		if object, ok := item.(T); ok {
			object.SetManagedFields(nil)
			trim(object)
		}
		return item, nil
	}
}

func trimNode(node *corev1.Node) {
	labels := node.Labels
	*node = corev1.Node{ObjectMeta: operator.Identity(node.ObjectMeta)}
	node.Labels = labels
}

func trimPod(pod *corev1.Pod) {
	*pod = corev1.Pod{ObjectMeta: operator.Identity(pod.ObjectMeta), Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName}}
	pod.Labels = rte.PodLabels()
}

// No selector finds the stock operator's DaemonSets and MachineConfigs, so all are watched and the others emptied.

func isExporters(daemonSet client.Object) bool {
	return strings.HasPrefix(daemonSet.GetName(), numav1.OperatorName+"-")
}

func trimDaemonSet(daemonSet *appsv1.DaemonSet) {
	if !isExporters(daemonSet) {
		*daemonSet = appsv1.DaemonSet{ObjectMeta: operator.Identity(daemonSet.ObjectMeta)}
	}
}

func isLegacyPolicy(config client.Object) bool {
	return strings.HasPrefix(config.GetName(), "51-"+numav1.OperatorName+"-")
}

func trimMachineConfig(config *mcfgv1.MachineConfig) {
	if !isLegacyPolicy(config) {
		*config = mcfgv1.MachineConfig{ObjectMeta: operator.Identity(config.ObjectMeta)}
	}
}
