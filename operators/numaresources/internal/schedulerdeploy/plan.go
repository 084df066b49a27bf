// Package schedulerdeploy is the controller of NUMAResourcesScheduler.
package schedulerdeploy

import (
	"cmp"
	"context"
	"time"

	"github.com/distribution/reference"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerobjects"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

const (
	kind = "NUMAResourcesScheduler"
	// redundantReplicas is the default wherever there are as many nodes to spread over.
	redundantReplicas = 3
)

// Planner decides what a NUMAResourcesScheduler asks for. It only reads.
type Planner struct {
	operand.Environment
	// Image holds our scheduler.
	Image      string
	PullPolicy corev1.PullPolicy
}

// Plan is the result.
type Plan struct {
	schedulerobjects.Objects
	input schedulerobjects.Input
}

// Plan returns an error if nothing may be written.
func (p Planner) Plan(ctx context.Context, instance *numav1.NUMAResourcesScheduler) (*Plan, error) {
	in, err := p.parse(instance)
	if err != nil {
		return nil, err
	}
	if in.Cluster, err = p.Describe(ctx); err != nil {
		return nil, err
	}
	nodes, err := p.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	if in.Replicas, err = replicas(instance.Spec.Replicas, p.Platform, nodes); err != nil {
		return nil, err
	}
	if in.Namespace, in.Running, err = p.locate(ctx, instance); err != nil {
		return nil, err
	}
	objects, err := schedulerobjects.Render(in)
	if err != nil {
		return nil, err
	}
	operand.Own(instance, kind, objects.All()...)
	return &Plan{Objects: objects, input: in}, nil
}

func (p Planner) parse(instance *numav1.NUMAResourcesScheduler) (schedulerobjects.Input, error) {
	spec := instance.Spec
	in := schedulerobjects.Input{Spec: spec, Image: p.Image, PullPolicy: p.PullPolicy, Guaranteed: numav1.GuaranteedScheduler.In(instance.Annotations)}
	if instance.Name != numav1.SchedulerName {
		return in, condition.Refuse(numav1.ReasonIncorrectSchedulerName, "metadata.name is %q; only %s is served", instance.Name, numav1.SchedulerName)
	}
	if image := spec.SchedulerImage; image != "" && image != p.Image {
		if _, err := reference.ParseNormalizedNamed(image); err != nil {
			return in, condition.Refuse(numav1.ReasonInvalidSchedulerImage, "spec.imageSpec %q: %v; correct it, or remove it to run %s", image, err, p.Image)
		}
		in.Image, in.PullPolicy, in.ForeignImage = image, "", !p.isOwn(image)
	}
	name := in.SchedulerName()
	if name == corev1.DefaultSchedulerName {
		return in, condition.Refuse(numav1.ReasonInvalidSpec, "spec.schedulerName: two schedulers would compete for the pods of %s; choose another name", name)
	}
	if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
		return in, condition.Refuse(numav1.ReasonInvalidSpec, "spec.schedulerName %q: %s", name, problems[0])
	}
	period, err := cmp.Or(spec.CacheResyncPeriod, "5s").Parse()
	if err != nil {
		return in, condition.Refuse(numav1.ReasonInvalidSpec, "spec.cacheResyncPeriod: %v", err)
	}
	in.ResyncPeriod = period.Round(time.Second)
	return in, nil
}

// isOwn reports whether an image is some version of ours.
func (p Planner) isOwn(image string) bool {
	repository := func(image string) string {
		named, err := reference.ParseNormalizedNamed(image)
		if err != nil {
			return image
		}
		return named.Name()
	}
	return repository(image) == repository(p.Image)
}

// locate returns the scheduler's namespace, and the Deployment that is there, if any.
func (p Planner) locate(ctx context.Context, instance *numav1.NUMAResourcesScheduler) (string, *appsv1.Deployment, error) {
	var exporters numav1.NUMAResourcesOperator
	if _, err := operand.Find(ctx, p.Cluster, numav1.OperatorName, &exporters); err != nil {
		return "", nil, err
	}
	namespace, err := p.FindNamespace(ctx, operand.Home{
		Owner: instance, Related: instance.Status.RelatedObjects, Workloads: &appsv1.DeploymentList{}, Sibling: exporters.Status.RelatedObjects,
	})
	if err != nil {
		return "", nil, err
	}
	running, err := operator.Find[appsv1.Deployment](ctx, p.Cluster, namespace, schedulerobjects.Name)
	return namespace, running, err
}

func replicas(asked *int32, on platform.Platform, nodes []corev1.Node) (int32, error) {
	var hosts int32
	role := "control-plane"
	if on == platform.HyperShift {
		role = "worker"
	}
	for i := range nodes {
		_, hasRole := nodes[i].Labels["node-role.kubernetes.io/"+role]
		_, isMaster := nodes[i].Labels[schedulerobjects.MasterRole]
		if hasRole || isMaster {
			hosts++
		}
	}
	switch {
	case asked == nil && hosts >= redundantReplicas:
		return redundantReplicas, nil
	case asked == nil:
		return 1, nil
	case hosts == 0 && on == platform.Kubernetes: // A managed cluster shows no control plane.
		hosts, role = int32(len(nodes)), "worker"
	}
	if *asked < 0 || *asked > hosts {
		return 0, condition.Refuse(numav1.ReasonInvalidSpec, "spec.replicas is %d, but must be from 0 to the number of %s Nodes, which is %d", *asked, role, hosts)
	}
	return *asked, nil
}
