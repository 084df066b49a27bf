package numa

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	resourcehelper "k8s.io/component-helpers/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// podsPerPage bounds how many whole pods are in memory. Those of a large cluster would take gigabytes.
const podsPerPage = 1000

// tenants are the pods of one node.
type tenants struct {
	// pods have only what a ledger reads.
	pods      []*corev1.Pod
	requested corev1.ResourceList
}

// readPods returns the pods by node, or none if it could not read them all.
func readPods(ctx context.Context, c client.Reader, which fields.Selector) (map[string]*tenants, error) {
	byNode := map[string]*tenants{}
	for next := ""; ; {
		var page corev1.PodList
		if err := c.List(ctx, &page, client.MatchingFieldsSelector{Selector: which}, client.Limit(podsPerPage), client.Continue(next)); err != nil {
			return nil, err
		}
		for i := range page.Items {
			pod := &page.Items[i]
			if byNode[pod.Spec.NodeName] == nil {
				byNode[pod.Spec.NodeName] = &tenants{requested: corev1.ResourceList{}}
			}
			byNode[pod.Spec.NodeName].add(pod)
		}
		if next = page.Continue; next == "" {
			return byNode, nil
		}
	}
}

func (t *tenants) add(pod *corev1.Pod) {
	// A pod that is being resized counts with the larger of its two sizes.
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	for name, request := range resourcehelper.PodRequests(pod, options) {
		sum := t.requested[name]
		sum.Add(request)
		t.requested[name] = sum
	}
	t.pods = append(t.pods, &corev1.Pod{
		Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, DeletionTimestamp: pod.DeletionTimestamp,
		Spec:   corev1.PodSpec{InitContainers: asksOf(pod.Spec.InitContainers), Containers: asksOf(pod.Spec.Containers), Resources: pod.Spec.Resources},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, StartTime: pod.Status.StartTime, QOSClass: pod.Status.QOSClass},
	})
}

func asksOf(containers []corev1.Container) []corev1.Container {
	trimmed := make([]corev1.Container, len(containers))
	for i := range containers {
		trimmed[i] = corev1.Container{Name: containers[i].Name, Resources: containers[i].Resources, RestartPolicy: containers[i].RestartPolicy}
	}
	return trimmed
}
