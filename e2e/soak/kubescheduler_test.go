package soak_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

const tunedNamespace = "clusters-tuned"

// noHTTP2Cipher is valid to the API, but no scheduler starts with it.
var noHTTP2Cipher = &configv1.TLSSecurityProfile{Type: configv1.TLSProfileCustomType, Custom: &configv1.CustomTLSProfile{
	MinTLSVersion: configv1.VersionTLS12, Ciphers: []string{"ECDHE-RSA-AES256-GCM-SHA384"},
}}

// hostedScheduler must never put a broken scheduler in a working one's place, or leave default-scheduler unserved.
type hostedScheduler struct {
	// guest gets no faults and holds nothing of the operator's, so both worlds' schedulers share it.
	guest       *sim.Guest
	credentials sim.Credentials

	spec     v1alpha1.HostedSchedulerSpec
	tls      *configv1.TLSSecurityProfile
	stockOff bool
}

func (h *hostedScheduler) prepare(ctx context.Context, w *world) (err error) {
	if h.guest == nil {
		if h.guest, err = sim.StartGuest(ctx, 1); err != nil {
			return err
		}
		w.t.Cleanup(func() { _ = h.guest.Stop() })
		if h.credentials, err = sim.NewCredentials(h.guest.Cluster); err != nil {
			return err
		}
		h.spec.Mode = v1alpha1.Secondary
	}
	pods, err := sim.SchedulerPods(ctx, h.guest.Cluster)
	if err != nil {
		return err
	}
	operator := podrunner.Operator(testenv.Binary(sim.OperatorName))
	pods.Programs[sim.OperatorCommand] = podrunner.Program{Path: operator.Path, Prepare: func(launch *podrunner.Launch) error {
		launch.Env[cli.EnvName("hand-back-delay")] = "2s"
		return operator.Prepare(launch)
	}}
	plane := hypershift.NewControlPlane(tunedNamespace)
	plane.Spec.ControllerAvailabilityPolicy = hyperv1.SingleReplica
	return errors.Join(w.RunPods(pods), create(ctx, w.Client, &corev1.Namespace{Name: tunedNamespace}), sim.CreateControlPlane(ctx, w.Client, plane, h.credentials))
}

func tuned() *v1alpha1.HostedScheduler {
	return &v1alpha1.HostedScheduler{Namespace: tunedNamespace, Name: "cluster"}
}

func (h *hostedScheduler) write(ctx context.Context, w *world) error {
	object, plane := tuned(), hypershift.NewControlPlane(tunedNamespace)
	_, serving := h.credentials.Secrets(tunedNamespace)
	stored := serving.DeepCopy()
	return errors.Join(
		put(ctx, w.Client, object, func() { object.Spec = h.spec }),
		put(ctx, w.Client, plane, func() {
			plane.Spec.Configuration = &hyperv1.ClusterConfiguration{APIServer: &configv1.APIServerSpec{TLSSecurityProfile: h.tls}}
		}),
		put(ctx, w.Client, stored, func() { stored.Data = serving.Data }),
		sim.ScaleDownStock(ctx, w.Client, tunedNamespace, h.stockOff),
	)
}

func (*hostedScheduler) guard(w *world) {
	wasReady, worked := sets.New[types.UID](), sets.New[types.UID]()
	w.always(func(ctx context.Context) error {
		var pods corev1.PodList
		var deployments appsv1.DeploymentList
		if err := errors.Join(w.Client.List(ctx, &pods, client.InNamespace(tunedNamespace)), w.Client.List(ctx, &deployments, client.InNamespace(tunedNamespace))); err != nil {
			return err
		}
		working, err := workingSchedulers(pods.Items, wasReady)
		if err != nil {
			return err
		}
		for _, deployment := range deployments.Items {
			if working.Has(deployment.Name) {
				worked.Insert(deployment.UID)
			} else if worked.Has(deployment.UID) && modes.IsOurs(&deployment) && deployment.DeletionTimestamp == nil {
				return fmt.Errorf("scheduler %s worked, and has no working pod now", deployment.Name)
			}
		}
		if !working.HasAny(scheduler.ComponentName, modes.Name(v1alpha1.Takeover)) {
			return errors.New("no pod serves default-scheduler")
		}
		return nil
	})
}

// workingSchedulers counts a pod that has been ready, even if a busy machine makes it miss a probe.
func workingSchedulers(pods []corev1.Pod, wasReady sets.Set[types.UID]) (sets.Set[string], error) {
	working := sets.New[string]()
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			if container.RestartCount > 0 {
				return nil, fmt.Errorf("scheduler %s has crashed", pod.Name)
			}
			if container.Ready {
				wasReady.Insert(pod.UID)
			}
		}
		if wasReady.Has(pod.UID) && pod.DeletionTimestamp == nil {
			working.Insert(pod.Labels["app"])
		}
	}
	return working, nil
}

func (h *hostedScheduler) edit(ctx context.Context, w *world, dice *rand.Rand) (what string, pause time.Duration, err error) {
	pause = 1500 * time.Millisecond // most start a real scheduler
	switch dice.IntN(10) {
	case 0:
		h.spec.Profiles = nil
		for _, name := range shuffled(dice, []string{"spread", "pack", "any"})[:dice.IntN(4)] {
			h.spec.Profiles = append(h.spec.Profiles, v1alpha1.Profile{Name: name, Preset: oneOf(dice, "", v1alpha1.HighNodeUtilization, v1alpha1.NoScoring)})
		}
		what = fmt.Sprint("profiles ", h.spec.Profiles)
	case 1:
		h.spec.ClientConnection.QPS = oneOf(dice, nil, new(int32(100)), new(int32(500)))
		what = "change qps"
	case 2:
		h.tls = oneOf(dice, nil, &configv1.TLSSecurityProfile{Type: configv1.TLSProfileModernType, Modern: &configv1.ModernTLSProfile{}}, noHTTP2Cipher)
		what = fmt.Sprint("TLS profile ", h.tls)
	case 3:
		h.credentials.Certificate, h.credentials.Key, err = cert.GenerateSelfSignedCertKey(scheduler.ComponentName, nil, nil)
		what = "renew the serving certificate"
	case 4:
		lost := oneOf[client.Object](dice, &corev1.ConfigMap{}, &corev1.Service{})
		lost.SetNamespace(tunedNamespace)
		lost.SetName(modes.Name(h.spec.Mode))
		return fmt.Sprintf("delete %T %s", lost, lost.GetName()), pause, client.IgnoreNotFound(w.Client.Delete(ctx, lost))
	case 5, 6:
		h.spec.Mode = map[v1alpha1.Mode]v1alpha1.Mode{v1alpha1.Secondary: v1alpha1.Takeover, v1alpha1.Takeover: v1alpha1.Secondary}[h.spec.Mode]
		what = fmt.Sprint("mode ", h.spec.Mode)
	default:
		if !h.stockOff && h.mayStopStock(ctx, w) != nil {
			return "", 0, nil //nolint:nilerr // A user would wait too.
		}
		h.stockOff = !h.stockOff
		what = fmt.Sprint("HyperShift's scheduler off: ", h.stockOff)
	}
	return what, pause, errors.Join(err, h.write(ctx, w))
}

// mayStopStock is the check that the manual asks for before HyperShift's scheduler is turned off.
func (*hostedScheduler) mayStopStock(ctx context.Context, w *world) error {
	object := tuned()
	if err := w.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	available := meta.FindStatusCondition(object.Status.Conditions, v1alpha1.ConditionAvailable)
	if object.Spec.Mode != v1alpha1.Takeover || available == nil || available.ObservedGeneration != object.Generation ||
		!meta.IsStatusConditionTrue(object.Status.Conditions, v1alpha1.ConditionAvailable) {
		return fmt.Errorf("no Takeover is available: %v", object.Status.Conditions)
	}
	return nil
}

func (h *hostedScheduler) mend(ctx context.Context, w *world) error {
	if h.tls == noHTTP2Cipher {
		h.tls = nil
	}
	h.stockOff = h.stockOff && h.spec.Mode == v1alpha1.Takeover
	if err := h.write(ctx, w); err != nil || h.spec.Mode == v1alpha1.Secondary {
		return err
	}
	if err := await(ctx, "the takeover", func(ctx context.Context) error { return h.mayStopStock(ctx, w) }); err != nil {
		return err
	}
	h.stockOff = true
	return h.write(ctx, w)
}

func (*hostedScheduler) settled(ctx context.Context, w *world) error {
	if err := sim.HasReason(ctx, w.Client, tuned(), v1alpha1.ReasonAsExpected); err != nil {
		return err
	}
	var deployments appsv1.DeploymentList
	err := w.Client.List(ctx, &deployments, client.InNamespace(tunedNamespace))
	if slices.ContainsFunc(deployments.Items, func(d appsv1.Deployment) bool { return d.Status.ReadyReplicas != *d.Spec.Replicas }) {
		return errors.New("a scheduler is not ready")
	}
	return err
}

func (*hostedScheduler) blur(*unstructured.Unstructured) bool { return true }
