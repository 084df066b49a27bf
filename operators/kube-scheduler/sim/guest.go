package sim

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Guest is a hosted cluster: a real API server, and Nodes that are only objects.
type Guest struct {
	*testenv.Cluster
}

// StartGuest starts a hosted cluster with nodes of 8 CPUs and 32 GiB. The caller must Stop it.
func StartGuest(ctx context.Context, nodes int) (*Guest, error) {
	cluster, err := testenv.Start(testenv.Options{APIServerFlags: testenv.WithoutNodeLifecycle})
	if err != nil {
		return nil, err
	}
	objects := []client.Object{&corev1.Namespace{Name: hosted.SecondaryLeaseNamespace}}
	for i := range nodes {
		objects = append(objects, NewNode(fmt.Sprintf("worker-%d", i+1), "a"))
	}
	if err := testenv.CreateAll(ctx, cluster.Client, objects...); err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return &Guest{cluster}, nil
}

// NewNode returns a ready Node with 8 CPUs and 32 GiB.
func NewNode(name, zone string) *corev1.Node {
	size := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourceMemory: resource.MustParse("32Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	return &corev1.Node{
		Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: zone},
		Status: corev1.NodeStatus{
			Capacity: size, Allocatable: size, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

// NewPod returns a pod for a scheduler that takes an eighth of a node.
func NewPod(schedulerName string) *corev1.Pod {
	return &corev1.Pod{
		Namespace: metav1.NamespaceDefault, GenerateName: "work-",
		Spec: corev1.PodSpec{SchedulerName: schedulerName, Containers: []corev1.Container{{
			Name: "work", Image: "work",
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("4Gi"),
			}},
		}}},
	}
}

// Place empties the cluster, gives a scheduler some pods, and returns how many it bound to each node.
func (g *Guest) Place(ctx context.Context, schedulerName string, count int) (map[string]int, error) {
	if err := g.DeletePods(ctx); err != nil {
		return nil, err
	}
	for range count {
		if err := g.Client.Create(ctx, NewPod(schedulerName)); err != nil {
			return nil, fmt.Errorf("creating a pod in the hosted cluster: %w", err)
		}
	}
	perNode := map[string]int{}
	return perNode, testenv.Await(ctx, "pods to be bound by "+schedulerName, func(ctx context.Context) error {
		var pods corev1.PodList
		if err := g.Client.List(ctx, &pods); err != nil {
			return err
		}
		clear(perNode)
		for _, pod := range pods.Items {
			perNode[pod.Spec.NodeName]++
		}
		if perNode[""] > 0 {
			return fmt.Errorf("%d of %d have no node", perNode[""], count)
		}
		return nil
	})
}

// DeletePods empties the cluster.
func (g *Guest) DeletePods(ctx context.Context) error {
	if err := g.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(metav1.NamespaceDefault), client.GracePeriodSeconds(0)); err != nil {
		return fmt.Errorf("deleting the hosted cluster's pods: %w", err)
	}
	return nil
}
