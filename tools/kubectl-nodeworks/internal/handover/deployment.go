package handover

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// replicasRecord holds the replicas of a Deployment that was stopped. Under OLM it is on the ClusterServiceVersion too.
const replicasRecord = recordPrefix + "replicas"

// program is the Deployment of an operator.
type program struct {
	*appsv1.Deployment
	// csv is nil unless OLM manages the Deployment.
	csv *olm.ClusterServiceVersion
}

func deploymentNamed(namespace, name string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: named(namespace, name)}
}

// readProgram returns nil if there is no such Deployment, or it only awaits the garbage collector.
func (c *cluster) readProgram(ctx context.Context, namespace, name string) (*program, error) {
	deployment, err := read(ctx, c, deploymentNamed(namespace, name))
	if deployment == nil || deployment.DeletionTimestamp != nil {
		return nil, err
	}
	found := &program{Deployment: deployment}
	for _, owner := range deployment.OwnerReferences {
		if owner.Kind == olm.ClusterServiceVersionKind {
			if found.csv, err = read(ctx, c, &olm.ClusterServiceVersion{ObjectMeta: named(namespace, owner.Name)}); found.csv == nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func (p *program) isReady() bool {
	return workload.Replicas(p.Deployment) > 0 && p.Status.ReadyReplicas > 0
}

// startAllowance is how long a Deployment without a ready pod counts as starting, and not as broken.
const startAllowance = 2 * time.Minute

// isStarting tells a program that an earlier run may have started only now.
func (p *program) isStarting() bool {
	return workload.Replicas(p.Deployment) > 0 && (p.Status.ObservedGeneration < p.Generation || slices.ContainsFunc(p.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionFalse && time.Since(c.LastTransitionTime.Time) < startAllowance
	}))
}

// requireReady has the plan go no further until the receiving side has a ready pod.
func (c *cluster) requireReady(p *plan, role string, receiver *program) {
	if receiver.isReady() {
		return
	}
	if !receiver.isStarting() {
		p.refuse("%s, %s, has no ready pod", role, c.describe(receiver.Deployment))
		return
	}
	p.add(c.awaitingPod(receiver.Deployment))
}

// recordedReplicas returns 0 unless a step stopped the program.
func (p *program) recordedReplicas() int32 {
	record := p.Annotations[replicasRecord]
	if p.csv != nil && record == "" {
		record = p.csv.Annotations[replicasRecord]
	}
	replicas, err := strconv.ParseInt(record, 10, 32)
	if err != nil || replicas < 0 {
		return 0
	}
	return int32(replicas)
}

// stopping scales a program to 0. It keeps its permissions, so it can finish its writes and release its Lease.
func (c *cluster) stopping(p *program) []step {
	return c.scaling(p, 0, func(meta *metav1.ObjectMeta, replicas *int32) {
		if *replicas > 0 {
			metav1.SetMetaDataAnnotation(meta, replicasRecord, strconv.Itoa(int(*replicas)))
			*replicas = 0
		}
	})
}

// resuming undoes stopping. A program that was scaled to 0 by hand gets one replica.
func (c *cluster) resuming(p *program) []step {
	wanted := max(p.recordedReplicas(), 1)
	return c.scaling(p, wanted, func(meta *metav1.ObjectMeta, replicas *int32) {
		if delete(meta.Annotations, replicasRecord); *replicas == 0 {
			*replicas = wanted
		}
	})
}

// scaling edits the ClusterServiceVersion too, from which OLM writes the Deployment again whenever it sees a reason.
// That goes first on the way down and last on the way up, so its record outlasts the other.
func (c *cluster) scaling(p *program, to int32, scale func(meta *metav1.ObjectMeta, replicas *int32)) []step {
	apply := func(meta *metav1.ObjectMeta, spec *appsv1.DeploymentSpec) {
		before := ptr.Deref(spec.Replicas, 1)
		after := before
		if scale(meta, &after); after != before {
			spec.Replicas = &after
		}
	}
	own := editing(c, fmt.Sprintf("Scale %s to %d", c.describe(p.Deployment), to), p.Deployment, func(deployment *appsv1.Deployment) error {
		apply(&deployment.ObjectMeta, &deployment.Spec)
		return nil
	})
	if p.csv == nil {
		return []step{own}
	}
	source := editing(c, fmt.Sprintf("Set the replicas in %s to %d", c.describe(p.csv), to), p.csv, func(csv *olm.ClusterServiceVersion) error {
		specs := csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs
		for i := range specs {
			if specs[i].Name == p.Name {
				apply(&csv.ObjectMeta, &specs[i].Spec)
			}
		}
		return nil
	})
	if to == 0 {
		return []step{source, own}
	}
	return []step{own, source}
}

// awaitingPod waits until a Deployment has a ready pod.
func (c *cluster) awaitingPod(like *appsv1.Deployment) step {
	return waiting("Wait for a ready pod of "+c.describe(like), func(ctx context.Context) error {
		deployment, err := read(ctx, c, like)
		if err == nil && (deployment == nil || !(&program{Deployment: deployment}).isReady()) {
			return pendingf("%s has no ready pod", c.describe(like))
		}
		return err
	})
}

// awaitingNoPod counts the pods themselves, since a Deployment does not count one that is stopping.
func (c *cluster) awaitingNoPod(deployment *appsv1.Deployment) step {
	return waiting("Wait for the pods of "+c.describe(deployment)+" to end", func(ctx context.Context) error {
		pods, err := c.podsOf(ctx, deployment)
		if len(pods) > 0 {
			return pendingf("pod %s has yet to end", pods[0].Name)
		}
		return err
	})
}

// podsOf leaves out those that have ended.
func (c *cluster) podsOf(ctx context.Context, deployment *appsv1.Deployment) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(deployment.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("reading the selector of %s: %w", c.describe(deployment), err)
	}
	var pods corev1.PodList
	err = c.list(ctx, "the pods of "+c.describe(deployment), &pods, client.InNamespace(deployment.Namespace), client.MatchingLabelsSelector{Selector: selector})
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	}), err
}

// checkRollout returns nil if every pod of a Deployment or DaemonSet is ready and up to date.
func (c *cluster) checkRollout(object client.Object) error {
	var observed int64
	var wanted, present, updated, ready int32
	switch w := object.(type) {
	case *appsv1.Deployment:
		observed, wanted, present, updated, ready = w.Status.ObservedGeneration, workload.Replicas(w), w.Status.Replicas, w.Status.UpdatedReplicas, w.Status.ReadyReplicas
	case *appsv1.DaemonSet:
		observed, wanted, present = w.Status.ObservedGeneration, w.Status.DesiredNumberScheduled, w.Status.CurrentNumberScheduled
		updated, ready = w.Status.UpdatedNumberScheduled, w.Status.NumberReady
	}
	if observed < object.GetGeneration() {
		return pendingf("%s has yet to begin its rollout", c.describe(object))
	}
	if present != wanted || updated != wanted || ready != wanted {
		return pendingf("%s wants %d pods and has %d, of which %d are updated and %d ready", c.describe(object), wanted, present, updated, ready)
	}
	return nil
}
