package sim

import (
	"context"
	"errors"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// SimulatedTaint keeps pods off the provider's Nodes, which have no kubelet to run them.
const SimulatedTaint = "nodeworks.io/simulated"

// provider stands in for a cloud's Machine controller, the node link controller and the kubelets.
type provider struct {
	client client.Client
	// heartbeats is keyed by Node name. There is one worker, so it needs no lock.
	heartbeats map[string]context.CancelFunc
	lifetime   context.Context
}

// RunProvider gives each Machine in namespace a Node of the same name that turns Ready, and removes the
// Node before the Machine. It returns when ctx ends.
func RunProvider(ctx context.Context, admin *rest.Config, namespace string) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(Kinds.AddToScheme(scheme), clientgoscheme.AddToScheme(scheme)); err != nil {
		return err
	}
	mgr, err := manager.New(admin, manager.Options{
		Scheme:  scheme,
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Metrics: metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	p := &provider{client: mgr.GetClient(), heartbeats: map[string]context.CancelFunc{}, lifetime: ctx}
	if err := operator.NewController(mgr, "provider", 1).For(&machinev1.Machine{}).Complete(reconcile.AsReconciler(p.client, p)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func (p *provider) Reconcile(ctx context.Context, machine *machinev1.Machine) (reconcile.Result, error) {
	if machine.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(p.terminate(ctx, machine))
	}
	if controllerutil.AddFinalizer(machine, machinev1.MachineFinalizer) {
		return reconcile.Result{}, client.IgnoreNotFound(p.client.Update(ctx, machine))
	}
	if machine.Status.NodeRef != nil {
		return reconcile.Result{}, nil
	}
	if p.heartbeats[machine.Name] == nil {
		beating, stop := context.WithCancel(p.lifetime)
		p.heartbeats[machine.Name] = stop
		go testenv.Heartbeat(beating, p.client, machine.Name)
	}
	return reconcile.Result{}, client.IgnoreNotFound(Provision(ctx, p.client, machine, NewNode(machine.Name)))
}

func (p *provider) terminate(ctx context.Context, machine *machinev1.Machine) error {
	if stop := p.heartbeats[machine.Name]; stop != nil {
		stop()
		delete(p.heartbeats, machine.Name)
	}
	if err := p.client.Delete(ctx, NewNode(machine.Name)); client.IgnoreNotFound(err) != nil {
		return err
	}
	if !controllerutil.RemoveFinalizer(machine, machinev1.MachineFinalizer) {
		return nil
	}
	return p.client.Update(ctx, machine)
}

// NewNode returns a Node that has just turned Ready.
func NewNode(name string) *corev1.Node {
	return &corev1.Node{
		Name: name, Labels: map[string]string{"node-role.kubernetes.io/worker": ""},
		Spec:   corev1.NodeSpec{Taints: []corev1.Taint{{Key: SimulatedTaint, Effect: corev1.TaintEffectNoSchedule}}},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{readyCondition(corev1.ConditionTrue)}},
	}
}

func readyCondition(status corev1.ConditionStatus) corev1.NodeCondition {
	return corev1.NodeCondition{Type: corev1.NodeReady, Status: status, LastTransitionTime: metav1.Now(), LastHeartbeatTime: metav1.Now()}
}

// Provision creates node and links the Machine to it.
func Provision(ctx context.Context, c client.Client, machine *machinev1.Machine, node *corev1.Node) error {
	link := testenv.MergePatch(`{"status":{"phase":%q,"nodeRef":{"kind":"Node","name":%q}}}`, machinev1.PhaseRunning, node.Name)
	if err := c.Create(ctx, node); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return c.Status().Patch(ctx, machine, link)
}

// SetReady makes a Node's Ready condition turn to status now.
func SetReady(ctx context.Context, c client.Client, name string, status corev1.ConditionStatus) error {
	before := &corev1.Node{Name: name}
	node := before.DeepCopy()
	node.Status.Conditions = []corev1.NodeCondition{readyCondition(status)}
	return c.Status().Patch(ctx, node, client.StrategicMergeFrom(before))
}
