package site

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/pod-security-admission/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Operator is one operator on a site. Each method returns once the operator's pods are as it asked.
type Operator struct {
	site *Site
	// Name is that of its folder under manifests/.
	Name string
	// Loopback holds addresses of stand-ins that its pods must reach.
	Loopback []string

	version string
	env     []corev1.EnvVar
	route   route
}

// route is a way of installing. Each step acts on the operator's present version and env.
type route interface {
	install(context.Context) error
	configure(context.Context) error
	upgrade(context.Context) error
	// settled returns an error while the route itself has work left.
	settled(context.Context) error
	remove(context.Context) error
}

// Operator returns an operator that is not yet installed.
func (s *Site) Operator(name string) *Operator {
	o := &Operator{site: s, Name: name, version: s.options.Version}
	if o.route = (manifests{o}); s.HasOLM {
		o.route = subscription{o}
	}
	return o
}

// Namespace is where the operator runs. It is also the name of its package.
func (o *Operator) Namespace() string { return "nodeworks-" + o.Name }

// Image is that of the version installed.
func (o *Operator) Image() string {
	return fmt.Sprintf("%s/%s:%s", o.site.options.Registry, o.Name, o.version)
}

func (o *Operator) deployment() string { return o.Name + "-operator" }

func (o *Operator) labels() map[string]string {
	return map[string]string{"app.kubernetes.io/name": o.deployment()}
}

// Install installs it with its defaults.
func (o *Operator) Install(ctx context.Context) error {
	o.env = nil
	return o.after(ctx, o.route.install)
}

// Configure sets environment variables, which is all that a Subscription can set.
func (o *Operator) Configure(ctx context.Context, env map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		o.env = append(o.env, corev1.EnvVar{Name: name, Value: env[name]})
	}
	return o.after(ctx, o.route.configure)
}

// Scale sets the number of its pods.
func (o *Operator) Scale(ctx context.Context, replicas int) error {
	return o.after(ctx, func(ctx context.Context) error {
		_, err := o.site.Kubectl(ctx, "scale", "--namespace", o.Namespace(), "deployment/"+o.deployment(), fmt.Sprint("--replicas=", replicas))
		return err
	})
}

// Upgrade moves it to the next version.
func (o *Operator) Upgrade(ctx context.Context) error {
	o.version = o.site.options.NextVersion
	return o.after(ctx, o.route.upgrade)
}

// Remove removes it as the manual says.
func (o *Operator) Remove(ctx context.Context) error {
	if err := o.route.remove(ctx); err != nil {
		return err
	}
	return testenv.Await(ctx, o.deployment()+" to go", func(ctx context.Context) error {
		var pods corev1.PodList
		err := o.site.Client.List(ctx, &pods, client.InNamespace(o.Namespace()), client.MatchingLabels(o.labels()))
		var namespace corev1.Namespace
		gone := apierrors.IsNotFound(o.site.Client.Get(ctx, client.ObjectKey{Name: o.Namespace()}, &namespace))
		if len(pods.Items) > 0 || !gone && namespace.DeletionTimestamp != nil {
			return fmt.Errorf("%d pods are left, and the namespace is %s", len(pods.Items), namespace.Status.Phase)
		}
		return err
	})
}

// Pods returns the operator's own.
func (o *Operator) Pods(ctx context.Context) ([]corev1.Pod, error) {
	return o.site.Pods(ctx, o.Namespace(), o.labels())
}

// Leader returns the pod that has logged that it holds a Lease under this identity.
func (o *Operator) Leader(ctx context.Context, holder string) (*corev1.Pod, error) {
	pods, err := o.Pods(ctx)
	for i := range pods {
		log, logErr := o.site.logOf(ctx, &pods[i])
		if err = errors.Join(err, logErr); strings.Contains(log, fmt.Sprintf("holder=%q thisReplica=true", holder)) {
			return &pods[i], nil
		}
	}
	return nil, errors.Join(err, fmt.Errorf("no pod is %s", holder))
}

// CheckPods is Site.CheckPods for the operator's own, which must be restricted.
func (o *Operator) CheckPods(ctx context.Context) error {
	return o.site.CheckPods(ctx, api.LevelRestricted, o.Namespace(), o.labels())
}

// AwaitRollout waits until every pod is ready, with the version and variables last asked for.
func (o *Operator) AwaitRollout(ctx context.Context) error {
	return testenv.Await(ctx, o.deployment()+" to roll out", func(ctx context.Context) error {
		var deployment appsv1.Deployment
		if err := o.site.Client.Get(ctx, client.ObjectKey{Namespace: o.Namespace(), Name: o.deployment()}, &deployment); err != nil {
			return errors.Join(err, o.route.settled(ctx))
		}
		container := deployment.Spec.Template.Spec.Containers[0]
		if container.Image != o.Image() || slices.ContainsFunc(o.env, func(v corev1.EnvVar) bool { return !slices.Contains(container.Env, v) }) {
			return errors.Join(fmt.Errorf("the Deployment has %s and %v", container.Image, container.Env), o.route.settled(ctx))
		}
		pods, err := o.Pods(ctx)
		for i := range pods {
			err = errors.Join(err, o.site.shareLoopback(ctx, &pods[i], o.Loopback))
		}
		return errors.Join(err, RolledOut(&deployment), o.route.settled(ctx))
	})
}

func (o *Operator) after(ctx context.Context, step func(context.Context) error) error {
	if err := step(ctx); err != nil {
		return err
	}
	return o.AwaitRollout(ctx)
}

// RolledOut returns an error unless every pod of the Deployment is ready and up to date.
func RolledOut(deployment *appsv1.Deployment) error {
	want, status := *deployment.Spec.Replicas, deployment.Status
	if status.ObservedGeneration < deployment.Generation || status.Replicas != want || status.UpdatedReplicas != want || status.ReadyReplicas != want {
		return fmt.Errorf("of %d pods, %d are updated and %d are ready", status.Replicas, status.UpdatedReplicas, status.ReadyReplicas)
	}
	return nil
}

// manifests installs from a release's install file.
type manifests struct{ *Operator }

func (m manifests) file() string {
	return filepath.Join(m.site.releaseDir(m.version), m.Namespace()+".yaml")
}

func (m manifests) kubectl(ctx context.Context, args ...string) error {
	_, err := m.site.Kubectl(ctx, args...)
	return err
}

func (m manifests) install(ctx context.Context) error {
	return m.kubectl(ctx, "apply", "--server-side", "--filename", m.file())
}

func (m manifests) configure(ctx context.Context) error {
	args := []string{"set", "env", "--namespace", m.Namespace(), "deployment/" + m.deployment()}
	for _, variable := range m.env {
		args = append(args, variable.Name+"="+variable.Value)
	}
	return m.kubectl(ctx, args...)
}

func (m manifests) upgrade(ctx context.Context) error { return m.install(ctx) }

func (manifests) settled(context.Context) error { return nil }

func (m manifests) remove(ctx context.Context) error {
	return m.kubectl(ctx, "delete", "--wait=false", "--filename", m.file(), "--selector", "app.kubernetes.io/name="+m.deployment())
}
