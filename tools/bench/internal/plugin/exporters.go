package plugin

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
)

// addUnreadyExporters gives status its most work: it reads the exporters' pods only if some are not ready.
func addUnreadyExporters(ctx context.Context, c client.Client, nodes int) error {
	const pool = "worker"
	instance := &numav1.NUMAResourcesOperator{
		Name: numav1.OperatorName,
		Spec: numav1.NUMAResourcesOperatorSpec{NodeGroups: []numav1.NodeGroup{{PoolName: new(pool)}}},
	}
	manifests, err := rte.NewManifests(platform.Kubernetes, metav1.NamespaceDefault)
	if err != nil {
		return err
	}
	set := manifests.DaemonSet
	set.Name = rte.ComponentName(instance.Name, pool)
	desired := &rte.GeneratedDesiredManifest{NodeGroup: &instance.Spec.NodeGroups[0], DaemonSet: set}
	if err := errors.Join(rte.Exporter{Image: "exporter"}.Update(pool, desired), c.Create(ctx, instance)); err != nil {
		return err
	}
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(instance, numav1.GroupVersion.WithKind("NUMAResourcesOperator"))}
	if err := c.Create(ctx, set); err != nil {
		return err
	}
	set.Status.DesiredNumberScheduled = int32(nodes) //nolint:gosec // a count of nodes
	return errors.Join(c.Status().Update(ctx, set), parallel.Each(ctx, 0, nodes, func(ctx context.Context, i int) error {
		template := set.Spec.Template.DeepCopy()
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Namespace, pod.Name, pod.Spec.NodeName = set.Namespace, "exporter-"+nodeName(i), nodeName(i)
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
		return c.Create(ctx, pod)
	}))
}
