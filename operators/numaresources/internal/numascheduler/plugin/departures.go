package plugin

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// confirmTimeout is short because no other pod is scheduled meanwhile.
const confirmTimeout = 5 * time.Second

// confirmNoneHasLeft asks the API server whether the watch of pods is behind. Room that comes free can get a pod
// refused: its first container takes that room, and an init container ties the later ones to the zone.
// A pod of one container is spared the request, since more room cannot get it refused.
func (p *Plugin) confirmNoneHasLeft(ctx context.Context, pod *corev1.Pod, node string) error {
	if len(pod.Spec.InitContainers)+len(pod.Spec.Containers) == 1 {
		return nil
	}
	// Taken first, or a pod that is bound during the request would seem to have left.
	unconfirmed := p.cache.Staying(node)
	if len(unconfirmed) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	live, err := p.handle.ClientSet().CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String(),
	})
	if err != nil {
		return fmt.Errorf("listing the pods of node %s: %w", node, err)
	}
	for i := range live.Items {
		if other := &live.Items[i]; other.DeletionTimestamp == nil && !podutil.IsPodTerminal(other) {
			unconfirmed.Delete(other.UID)
		}
	}
	if len(unconfirmed) > 0 {
		return fmt.Errorf("a pod has just left node %s, which may change the kubelet's choice of zones", node)
	}
	return nil
}
