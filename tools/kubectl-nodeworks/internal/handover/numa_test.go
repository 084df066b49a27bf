package handover_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/crds"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

const (
	stockNUMANamespace = "openshift-numaresources"
	stockImage         = "localhost/stock"
	ownImage           = "localhost/own"
)

// stockNUMA stands in for the stock operator: while its Deployment has replicas, it writes its workloads whole.
type stockNUMA struct {
	operator  *appsv1.Deployment
	exporters *numav1.NUMAResourcesOperator
	scheduler *numav1.NUMAResourcesScheduler
}

func (s stockNUMA) pass(ctx context.Context) error {
	var operator appsv1.Deployment
	if err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(s.operator), &operator); err != nil || *operator.Spec.Replicas == 0 {
		return err
	}
	asStock := client.WithFieldOwner(cluster.Client, presence.StockFieldManager)
	write := func(owner, workload client.Object, pod *corev1.PodSpec, container string) error {
		_, err := controllerutil.CreateOrUpdate(ctx, asStock, workload, func() error {
			if len(pod.Containers) == 0 || len(pod.Containers[0].Command) > 0 {
				pod.Containers = []corev1.Container{{Name: container, Image: stockImage}}
			}
			return controllerutil.SetControllerReference(owner, workload, cluster.Client.Scheme())
		})
		return err
	}
	scheduler := newDeployment(stockNUMANamespace, "secondary-scheduler")
	exporters := &appsv1.DaemonSet{ObjectMeta: named(stockNUMANamespace, rte.ComponentName(numav1.OperatorName, "worker")), Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: rte.PodLabels()}, Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: rte.PodLabels()}},
	}}
	return errors.Join(
		write(s.scheduler, scheduler, &scheduler.Spec.Template.Spec, scheduler.Name), write(s.exporters, exporters, &exporters.Spec.Template.Spec, rte.ContainerName))
}

func subscription(namespace, olmPackage string) *olm.Subscription {
	return &olm.Subscription{ObjectMeta: named(namespace, olmPackage), Spec: &olm.SubscriptionSpec{
		Package: olmPackage, Channel: "stable", CatalogSource: "catalog", CatalogSourceNamespace: metav1.NamespaceDefault, StartingCSV: olmPackage + ".v1",
	}}
}

// numaImages returns the namespace and image of each exporter and scheduler.
func (u *user) numaImages() []string {
	u.t.Helper()
	text, err := cluster.Kubectl(u.ctx, "get", "daemonsets,deployments", "--all-namespaces", "--output",
		`jsonpath={range .items[?(@.metadata.ownerReferences[0].controller)]}{.metadata.ownerReferences[0].kind}{":"}{.metadata.namespace}{":"}{.spec.template.spec.containers[0].image}{" "}{end}`)
	u.must(err)
	var images []string
	for field := range strings.FieldsSeq(text) {
		if kind, image, _ := strings.Cut(field, ":"); strings.HasPrefix(kind, "NUMA") {
			images = append(images, image)
		}
	}
	return images
}

func TestNUMAResources(t *testing.T) {
	u := newUser(t)
	const takeover, handback = "takeover numaresources", "handback numaresources"
	both := func(namespace, image string) OmegaMatcher { return ConsistOf(namespace+":"+image, namespace+":"+image) }
	u.expectRefusal(takeover, "not installed")
	u.expectRefusal(handback, "the stock operator is not installed")

	u.must(errors.Join(cluster.Install(u.ctx, "manifests/numaresources/crds"), cluster.Install(u.ctx, "manifests/numaresources/namespace")))
	_, err := cluster.Kubectl(u.ctx, "patch", "crd", crds.SchedulerName, "--type=json",
		`--patch=[{"op":"add","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/required","value":["imageSpec"]}]`)
	u.must(err) // as in stock's CRD
	stock := stockNUMA{
		operator:  newDeployment(stockNUMANamespace, presence.StockDeployment, "manager"),
		exporters: &numav1.NUMAResourcesOperator{ObjectMeta: named("", numav1.OperatorName), Spec: numav1.NUMAResourcesOperatorSpec{NodeGroups: []numav1.NodeGroup{{PoolName: new("worker")}}}},
		scheduler: &numav1.NUMAResourcesScheduler{ObjectMeta: named("", numav1.SchedulerName), Spec: numav1.NUMAResourcesSchedulerSpec{SchedulerImage: stockImage}},
	}
	catalog := &olm.CatalogSource{ObjectMeta: named(metav1.NamespaceDefault, "catalog"), Spec: olm.CatalogSourceSpec{SourceType: olm.SourceTypeGrpc}}
	u.create(namespaceNamed(stockNUMANamespace), stock.operator.DeepCopy(), stock.exporters, stock.scheduler, catalog)
	u.rollOut(stockNUMANamespace)
	u.keep(stock.pass)
	ours := current(u, u.install("numaresources", nil, "--platform=Kubernetes", "--image-exporter="+ownImage, "--image-scheduler="+ownImage))
	u.Eventually(u.numaImages).Should(both(stockNUMANamespace, stockImage))

	t.Log("Both from files.")
	u.move(takeover, "Apply our CRDs", "No node reboots")
	u.Expect(u.numaImages()).To(both(stockNUMANamespace, ownImage))
	u.move(handback, "to "+stockImage)
	u.Expect(u.numaImages()).To(both(stockNUMANamespace, stockImage))
	u.Expect(current(u, stock.scheduler)).To(And(HaveField("Spec.SchedulerImage", stockImage), HaveField("Annotations", BeEmpty())))

	t.Log("Both through OLM, which installs only one at a time. A takeover that was cut off is reversed.")
	u.must(errors.Join(cluster.Client.Delete(u.ctx, ours), cluster.Client.Delete(u.ctx, stock.operator.DeepCopy())))
	theirs := subscription(stockNUMANamespace, "numaresources-operator")
	u.create(theirs)
	u.playOLM(map[string]*appsv1.Deployment{"numaresources-operator": stock.operator, "nodeworks-numaresources": ours})
	u.Eventually(func() string { return current(u, theirs).Status.InstalledCSV }).ShouldNot(BeEmpty())
	u.create(subscription(ours.Namespace, "nodeworks-numaresources"))
	u.expectRefusal(takeover, "CatalogSource default/catalog")
	u.must(cluster.Client.Status().Patch(u.ctx, catalog, testenv.MergePatch(`{"status":{"connectionState":{"lastObservedState":"READY"}}}`)))
	failPlan := func(status corev1.ConditionStatus) {
		u.must(cluster.Client.Status().Patch(u.ctx, subscription(ours.Namespace, "nodeworks-numaresources"), testenv.MergePatch(
			`{"status":{"lastUpdated":"2026-01-01T00:00:00Z","conditions":[{"type":"InstallPlanFailed","status":%q,"message":"bad CRD"}]}}`, status)))
	}
	failPlan(corev1.ConditionTrue)
	u.expectRefusal(takeover, "has failed (bad CRD)")
	failPlan(corev1.ConditionFalse)
	u.Expect(u.cutOff(takeover, 2)).To(exits(cli.ExitFailed, "cut off"))
	u.Expect(current(u, theirs)).To(BeNil())
	u.Expect(u.run(handback + " --yes")).To(exits(0))
	u.Expect(current(u, theirs).Spec).To(And(HaveField("Channel", "stable"), HaveField("StartingCSV", "numaresources-operator.v2")))
	u.move(takeover, "Neither operator runs")
	u.Expect(u.numaImages()).To(both(stockNUMANamespace, ownImage))

	t.Log("With ours gone, its workloads in a namespace of their own, and no record of stock's image.")
	u.patch(stock.scheduler, `{"metadata":{"annotations":null}}`)
	u.must(errors.Join(
		cluster.Client.Delete(u.ctx, subscription(ours.Namespace, "nodeworks-numaresources")),
		cluster.Client.Delete(u.ctx, &olm.ClusterServiceVersion{ObjectMeta: named(ours.Namespace, "nodeworks-numaresources.v2")})))
	u.awaitRelease(ours.Namespace, presence.OwnLease)
	for _, workload := range []client.Object{
		current(u, &appsv1.Deployment{ObjectMeta: named(stockNUMANamespace, "secondary-scheduler")}),
		current(u, &appsv1.DaemonSet{ObjectMeta: named(stockNUMANamespace, rte.ComponentName(numav1.OperatorName, "worker"))}),
	} {
		u.must(cluster.Client.Delete(u.ctx, workload))
		workload.SetNamespace(ours.Namespace)
		workload.SetResourceVersion("")
		u.create(workload)
	}
	u.expectRefusal(handback, "--scheduler-image")
	u.Expect(u.run(handback + " --scheduler-image UPPER:case:x")).To(exits(cli.ExitFailed, "--scheduler-image"))
	poolCRDs, crdErr := mco.CRDs(u.ctx)
	manifests, err := rte.NewManifests(platform.OpenShift, ours.Namespace)
	u.must(errors.Join(crdErr, err, cluster.InstallCRDs(poolCRDs...)))
	made := &mcfgv1.MachineConfig{ObjectMeta: named("", "51-made"), Spec: manifests.MachineConfig.Spec}
	adopted := &mcfgv1.MachineConfig{ObjectMeta: named("", "51-adopted")}
	for _, config := range []*mcfgv1.MachineConfig{made, adopted} {
		u.must(controllerutil.SetControllerReference(stock.exporters, config, cluster.Client.Scheme()))
		u.create(config)
	}
	u.Expect(u.run(handback + " --dry-run --scheduler-image " + stockImage).Stdout).To(And(
		MatchRegexp(`WILL REBOOT: .* ours made \(51-made\)`), MatchRegexp(`MAY REBOOT: .*\(51-adopted\)`), ContainSubstring("has no digest")))
	u.expectRefusalWhileAsking(handback+" --scheduler-image "+stockImage, "no longer fits the plan", func() { u.patch(stock.exporters, `{"spec":{"imageSpec":"localhost/exporter"}}`) })
	u.must(cluster.Client.Status().Patch(u.ctx, stock.exporters.DeepCopy(), testenv.MergePatch(
		`{"status":{"conditions":[{"type":%q,"status":"True","reason":"Kept","message":"51-worker","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`, numav1.ConditionLegacyPolicyRetained)))
	u.move(handback+" --scheduler-image "+stockImage, "NODES WILL REBOOT", "51-worker")
	u.Expect(u.numaImages()).To(both(stockNUMANamespace, stockImage))
	u.Expect(current(u, namespaceNamed(stockNUMANamespace)).Annotations).To(BeEmpty())
}
