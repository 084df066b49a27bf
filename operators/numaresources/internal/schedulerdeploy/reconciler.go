package schedulerdeploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerobjects"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/stock"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// versionRecheck is how often a server that is too old is asked again. Its version cannot be watched.
const versionRecheck = time.Minute

// Reconciler carries out plans.
type Reconciler struct {
	Planner
	Writer operand.Writer
	Guard  *stock.Guard
	Server discovery.ServerVersionInterface
}

// pass is the state of one reconciliation.
type pass struct {
	operand.Outcome
	instance *numav1.NUMAResourcesScheduler
	// applied is nil unless the whole plan was.
	applied *Plan
	// running is the Deployment after the pass, if there is one.
	running *appsv1.Deployment
	recheck time.Duration
}

// Reconcile makes one pass over the named resource.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	presence, err := r.Guard.Check(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	instance := &numav1.NUMAResourcesScheduler{}
	if presence != nil {
		forgetMetrics(request.Name)
		return reconcile.Result{RequeueAfter: presence.Lapses}, r.Guard.StandBy(ctx, presence, request.Name, instance, &appsv1.DeploymentList{})
	}
	// Not from the cache: an older status could name another namespace, and start a second scheduler there.
	found, err := operand.Find(ctx, r.Live, request.Name, instance)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !found || instance.DeletionTimestamp != nil || numav1.PauseReconciliation.In(instance.Annotations) {
		forgetMetrics(request.Name)
		return reconcile.Result{}, nil
	}

	p := &pass{instance: instance}
	if p.Fail(r.carryOut(ctx, p)) && p.running == nil && instance.Name == numav1.SchedulerName {
		_, p.running, err = r.locate(ctx, instance)
		p.Fail(err)
	}
	updated := instance.DeepCopy()
	updated.Status = r.status(p)
	publishMetrics(instance.Name, updated.Status.Conditions, p.running)
	if err := r.Writer.WriteStatus(ctx, instance, updated); err != nil {
		return reconcile.Result{}, errors.Join(p.Retryable(), err)
	}
	r.Writer.Announce(instance, instance.Status.Conditions, updated.Status.Conditions)
	if err := p.Retryable(); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: p.recheck}, nil
}

// Preview makes the writes of a pass, less the status, through a Writer that only reports them.
func (r *Reconciler) Preview(ctx context.Context, instance *numav1.NUMAResourcesScheduler) error {
	return r.carryOut(ctx, &pass{instance: instance})
}

func (r *Reconciler) carryOut(ctx context.Context, p *pass) error {
	plan, err := r.Plan(ctx, p.instance)
	if err != nil {
		return err
	}
	if !plan.input.ForeignImage {
		server, err := r.Server.ServerVersion()
		if err != nil {
			return fmt.Errorf("asking the API server for its version: %w", err)
		}
		if err := schedulerconfig.CheckServerVersion(server.GitVersion); err != nil {
			p.recheck = versionRecheck
			return condition.Refuse(numav1.ReasonUnsupportedKubernetes,
				"%v; any running scheduler is left as it is. Upgrade the cluster, or name a scheduler for this version in spec.imageSpec", err)
		}
	}
	// A scheduler in another namespace has another Lease, so it goes before this one comes.
	scope := objectstate.Scope{Kinds: []client.Object{&appsv1.Deployment{}}, Owner: p.instance}
	if _, err := r.Writer.Objects.Prune(ctx, scope, []client.Object{plan.Deployment}, operand.Options(p.instance)...); err != nil {
		return err
	}
	if err := r.Writer.ApplyAll(ctx, p.instance, plan.Supporting); err != nil {
		return err
	}
	result, err := r.Writer.Objects.Apply(ctx, plan.Deployment, operand.Options(p.instance)...)
	if err != nil {
		return err
	}
	p.applied = plan
	if p.running, _ = result.Object.(*appsv1.Deployment); !isAvailable(p.running) {
		p.Waits = append(p.Waits, operand.Wait{Message: fmt.Sprintf("Deployment %s is updating", client.ObjectKeyFromObject(p.running))})
	}
	return nil
}

func isAvailable(deployment *appsv1.Deployment) bool {
	return workload.Updated(deployment) && slices.ContainsFunc(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionTrue
	})
}

// status reports the pass. Unless the plan was applied, the fields go on describing what runs.
func (r *Reconciler) status(p *pass) numav1.NUMAResourcesSchedulerStatus {
	status := *p.instance.Status.DeepCopy()
	dedicated := condition.Unknown(numav1.ConditionDedicatedInformerActive)
	if p.applied != nil {
		in := p.applied.input
		status.Deployment = numav1.NamespacedName{Namespace: in.Namespace, Name: schedulerobjects.Name}
		status.SchedulerName, status.CacheResyncPeriod = in.SchedulerName(), numav1.Duration(in.ResyncPeriod.String())
		status.RelatedObjects = []numav1.RelatedObject{
			{Resource: "namespaces", Name: in.Namespace},
			{Group: appsv1.GroupName, Resource: "deployments", Namespace: in.Namespace, Name: schedulerobjects.Name},
		}
		dedicated = condition.New(numav1.ConditionDedicatedInformerActive, in.Informer() == numav1.SchedulerInformerDedicated, "", "")
	}
	status.Conditions = condition.Merge(status.Conditions, append(p.Conditions(), dedicated, r.whoseScheduler(p.running)), p.instance.Generation)
	return status
}

func (r *Reconciler) whoseScheduler(running *appsv1.Deployment) metav1.Condition {
	if running == nil {
		return condition.New(numav1.ConditionNodeworksScheduler, false, numav1.ReasonNotRunning, "no scheduler is deployed")
	}
	image := running.Spec.Template.Spec.Containers[0].Image
	if r.isOwn(image) {
		return condition.New(numav1.ConditionNodeworksScheduler, true, numav1.ReasonOwnImage, "the Deployment runs the Nodeworks scheduler, "+image)
	}
	return condition.New(numav1.ConditionNodeworksScheduler, false, numav1.ReasonOtherImage, fmt.Sprintf(
		"the Deployment runs %s; on Kubernetes %s or later, remove spec.imageSpec to switch to the Nodeworks scheduler", image, schedulerconfig.OldestServer))
}
