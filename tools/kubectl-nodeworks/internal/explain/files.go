package explain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

// A workload is a kind that pods come from.
type workload struct {
	kind    schema.GroupVersionKind
	example client.Object
	list    client.ObjectList
	podSpec func(client.Object) corev1.PodSpec
}

func workloadOf[T client.Object](version schema.GroupVersion, kind string, example T, list client.ObjectList, podSpec func(T) corev1.PodSpec) workload {
	return workload{version.WithKind(kind), example, list, func(object client.Object) corev1.PodSpec { return podSpec(object.(T)) }}
}

func workloads() []workload {
	core, apps, batch := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, batchv1.SchemeGroupVersion
	return []workload{
		workloadOf(core, podKind, &corev1.Pod{}, &corev1.PodList{}, barePod),
		workloadOf(apps, "Deployment", &appsv1.Deployment{}, &appsv1.DeploymentList{},
			func(d *appsv1.Deployment) corev1.PodSpec { return d.Spec.Template.Spec }),
		workloadOf(apps, "StatefulSet", &appsv1.StatefulSet{}, &appsv1.StatefulSetList{}, statefulPod),
		workloadOf(apps, "DaemonSet", &appsv1.DaemonSet{}, &appsv1.DaemonSetList{}, daemonPod),
		workloadOf(apps, "ReplicaSet", &appsv1.ReplicaSet{}, &appsv1.ReplicaSetList{},
			func(r *appsv1.ReplicaSet) corev1.PodSpec { return r.Spec.Template.Spec }),
		workloadOf(core, "ReplicationController", &corev1.ReplicationController{}, &corev1.ReplicationControllerList{}, replicatedPod),
		workloadOf(batch, "Job", &batchv1.Job{}, &batchv1.JobList{},
			func(j *batchv1.Job) corev1.PodSpec { return j.Spec.Template.Spec }),
		workloadOf(batch, "CronJob", &batchv1.CronJob{}, &batchv1.CronJobList{},
			func(c *batchv1.CronJob) corev1.PodSpec { return c.Spec.JobTemplate.Spec.Template.Spec }),
	}
}

// load returns a new pod for each Pod and workload in the files. Other kinds are passed over.
func load(ctx context.Context, stdin io.Reader, namespace string, paths []string) ([]subject, error) {
	input := render.Input{Scheme: runtime.NewScheme(), Namespace: namespace, GeneratesNames: true}
	var kinds []string
	for _, w := range workloads() {
		input.Scheme.AddKnownTypes(w.kind.GroupVersion(), w.example, w.list)
		input.Namespaced, kinds = append(input.Namespaced, w.example), append(kinds, w.kind.Kind)
	}
	files, err := input.Load(stdin, paths...)
	if err != nil {
		return nil, err
	}
	var subjects []subject
	for _, w := range workloads() {
		if err := files.List(ctx, w.list); err != nil {
			return nil, err
		}
		if err := meta.EachListItem(w.list, func(item runtime.Object) error {
			object := item.(client.Object)
			pod := &corev1.Pod{Namespace: object.GetNamespace(), Name: object.GetName(), Spec: w.podSpec(object)}
			if err := validate(&pod.Spec); err != nil {
				return fmt.Errorf("%s %s: %w", w.kind.Kind, client.ObjectKeyFromObject(pod), err)
			}
			defaultRequests(pod)
			subjects = append(subjects, subject{kind: w.kind.Kind, pod: pod})
			return nil
		}); err != nil {
			return nil, err
		}
	}
	if len(subjects) == 0 {
		return nil, errors.New(strings.Join(paths, ", ") + ": found none of " + strings.Join(kinds, ", "))
	}
	return subjects, nil
}
