package handover_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// keep runs a stand-in over and over until the test ends. Like a controller, it tries again after an error.
func (u *user) keep(pass func(context.Context) error) {
	var done sync.WaitGroup
	done.Go(func() {
		wait.UntilWithContext(u.ctx, func(ctx context.Context) {
			if err := pass(ctx); err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				u.t.Log("stand-in:", err)
			}
		}, 4*testenv.PollInterval)
	})
	u.t.Cleanup(done.Wait)
}

func newDeployment(namespace, name string, containers ...string) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	deployment := &appsv1.Deployment{ObjectMeta: named(namespace, name), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(1)), Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}},
	}}
	for _, container := range containers {
		deployment.Spec.Template.Spec.Containers = append(deployment.Spec.Template.Spec.Containers, corev1.Container{Name: container, Image: "localhost/stock"})
	}
	return deployment
}

// brokenLabel marks a Deployment whose pods never turn ready.
const brokenLabel = "broken"

// rollOut stands in for the workload controllers and the kubelets of some namespaces.
func (u *user) rollOut(namespaces ...string) {
	u.keep(func(ctx context.Context) (err error) {
		for _, namespace := range namespaces {
			var deployments appsv1.DeploymentList
			var daemonSets appsv1.DaemonSetList
			err = errors.Join(err, cluster.Client.List(ctx, &deployments, client.InNamespace(namespace)), cluster.Client.List(ctx, &daemonSets, client.InNamespace(namespace)))
			for _, d := range deployments.Items {
				all, ready := *d.Spec.Replicas, *d.Spec.Replicas
				if d.Labels[brokenLabel] != "" {
					ready = 0
				}
				if d.Status.ObservedGeneration != d.Generation || d.Status.ReadyReplicas != ready {
					d.Status = appsv1.DeploymentStatus{
						ObservedGeneration: d.Generation, Replicas: all, UpdatedReplicas: all, ReadyReplicas: ready, AvailableReplicas: ready,
						Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}},
					}
					err = errors.Join(err, cluster.Client.Status().Update(ctx, &d))
				}
			}
			for _, d := range daemonSets.Items {
				if d.Status.ObservedGeneration != d.Generation {
					d.Status = appsv1.DaemonSetStatus{
						ObservedGeneration: d.Generation, DesiredNumberScheduled: 1, CurrentNumberScheduled: 1, UpdatedNumberScheduled: 1, NumberReady: 1, NumberAvailable: 1,
					}
					err = errors.Join(err, cluster.Client.Status().Update(ctx, &d))
				}
			}
		}
		return err
	})
}

func (u *user) setBroken(deployment *appsv1.Deployment, broken bool) {
	u.t.Helper()
	value := "null"
	if broken {
		value = `"true"`
	}
	u.patch(deployment, `{"metadata":{"labels":{%q:%s}}}`, brokenLabel, value)
	u.Eventually(func() bool { return current(u, deployment).Status.ReadyReplicas == 0 }).Should(Equal(broken))
}

// install applies an operator's manifests, and runs the real operator under its own account whenever its Deployment has replicas.
func (u *user) install(name string, env []string, args ...string) *appsv1.Deployment {
	u.t.Helper()
	deployment := &appsv1.Deployment{ObjectMeta: named("nodeworks-"+name, name+"-operator")}
	u.must(cluster.Install(u.ctx, "manifests/"+name))
	config, err := cluster.ServiceAccountConfig(u.ctx, deployment.Namespace, deployment.Name)
	u.must(err)
	kubeconfig, err := cluster.WriteKubeconfig(config, deployment.Namespace)
	u.must(err)
	var process *testenv.Process
	u.t.Cleanup(func() {
		if process != nil {
			if process.Kill(); u.t.Failed() {
				u.t.Log(process.Tail())
			}
		}
	})
	u.keep(func(ctx context.Context) error {
		var live appsv1.Deployment
		err := client.IgnoreNotFound(cluster.Client.Get(ctx, client.ObjectKeyFromObject(deployment), &live))
		switch wanted := live.Spec.Replicas != nil && *live.Spec.Replicas > 0; {
		case err != nil:
		case wanted && process == nil:
			process, err = cluster.StartProcess(testenv.Command{
				Path: testenv.Binary(deployment.Name), Env: env,
				Args: append([]string{"--kubeconfig=" + kubeconfig, "--metrics-bind-address=0", "--health-addr=0"}, args...),
			})
		case !wanted && process != nil:
			err, process = process.Stop(), nil
		}
		return err
	})
	u.rollOut(deployment.Namespace)
	u.Eventually(func() int32 { return current(u, deployment).Status.ReadyReplicas }).ShouldNot(BeZero())
	return deployment
}

func hostedCluster(name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(hyperv1.GroupVersion.WithKind("HostedCluster"))
	object.SetNamespace("clusters")
	object.SetName(name)
	return object
}

// playHyperShift copies the annotation to the control plane and scales one component by it, until the cluster is being deleted.
func (u *user) playHyperShift(plane *hyperv1.HostedControlPlane, component string) {
	u.rollOut(plane.Namespace)
	u.keep(func(ctx context.Context) error {
		owner, live, stock := hostedCluster(plane.Name), &hyperv1.HostedControlPlane{}, &appsv1.Deployment{}
		if err := errors.Join(
			cluster.Client.Get(ctx, client.ObjectKeyFromObject(owner), owner), cluster.Client.Get(ctx, client.ObjectKeyFromObject(plane), live),
			cluster.Client.Get(ctx, client.ObjectKey{Namespace: plane.Namespace, Name: component}, stock),
		); err != nil || owner.GetDeletionTimestamp() != nil {
			return err
		}
		list, replicas := owner.GetAnnotations()[hcp.DebugDeploymentsAnnotation], int32(1)
		if slices.Contains(strings.Split(list, ","), component) {
			replicas = 0
		}
		if live.Annotations[hcp.DebugDeploymentsAnnotation] != list {
			return cluster.Client.Patch(ctx, live, testenv.MergePatch(`{"metadata":{"annotations":{%q:%q}}}`, hcp.DebugDeploymentsAnnotation, list))
		}
		if *stock.Spec.Replicas != replicas {
			return cluster.Client.Patch(ctx, stock, testenv.MergePatch(`{"spec":{"replicas":%d}}`, replicas))
		}
		return nil
	})
}

// putUnderOLM gives a Deployment a ClusterServiceVersion as its owner.
func putUnderOLM(ctx context.Context, name string, deployment *appsv1.Deployment) error {
	csv := &olm.ClusterServiceVersion{ObjectMeta: named(deployment.Namespace, name), Spec: olm.ClusterServiceVersionSpec{
		DisplayName: name,
		InstallStrategy: olm.NamedInstallStrategy{StrategyName: olm.InstallStrategyNameDeployment, StrategySpec: olm.StrategyDetailsDeployment{
			DeploymentSpecs: []olm.StrategyDeploymentSpec{{Name: deployment.Name, Spec: deployment.Spec}},
		}},
	}}
	if err := cluster.Client.Create(ctx, csv); err != nil {
		return err
	}
	owned := &appsv1.Deployment{ObjectMeta: named(deployment.Namespace, deployment.Name), Spec: deployment.Spec}
	owned.Labels = deployment.Labels
	if err := client.IgnoreAlreadyExists(cluster.Client.Create(ctx, owned)); err != nil {
		return err
	}
	return cluster.Client.Patch(ctx, owned, testenv.MergePatch(`{"metadata":{"ownerReferences":[{"apiVersion":%q,"kind":%q,"name":%q,"uid":%q}]}}`,
		olm.SchemeGroupVersion, olm.ClusterServiceVersionKind, csv.Name, csv.UID))
}

// playOLM installs, for each Subscription, the Deployment of its package, unless any of these packages is installed already.
// It also collects a Deployment whose ClusterServiceVersion is gone.
func (u *user) playOLM(packages map[string]*appsv1.Deployment) {
	u.keep(func(ctx context.Context) error {
		var subscriptions olm.SubscriptionList
		var versions olm.ClusterServiceVersionList
		if err := errors.Join(cluster.Client.List(ctx, &subscriptions), cluster.Client.List(ctx, &versions)); err != nil {
			return err
		}
		taken := false
		for name, like := range packages {
			var live appsv1.Deployment
			if slices.ContainsFunc(versions.Items, func(csv olm.ClusterServiceVersion) bool { return csv.Name == name+".v2" }) {
				taken = true
			} else if cluster.Client.Get(ctx, client.ObjectKeyFromObject(like), &live) == nil && len(live.OwnerReferences) > 0 {
				return cluster.Client.Delete(ctx, &live)
			}
		}
		for _, subscription := range subscriptions.Items {
			if version := subscription.Spec.Package + ".v2"; !taken && subscription.Status.InstalledCSV == "" {
				return errors.Join(putUnderOLM(ctx, version, packages[subscription.Spec.Package]), cluster.Client.Status().Patch(ctx, &subscription,
					testenv.MergePatch(`{"status":{"installedCSV":%q,"lastUpdated":%q}}`, version, time.Now().Format(time.RFC3339))))
			}
		}
		return nil
	})
}

// awaitRelease returns once an operator that was stopped has let go of its Lease.
func (u *user) awaitRelease(namespace, name string) {
	u.t.Helper()
	u.Eventually(func() *string {
		return current(u, &coordinationv1.Lease{ObjectMeta: named(namespace, name)}).Spec.HolderIdentity
	}).Should(HaveValue(BeEmpty()))
}
