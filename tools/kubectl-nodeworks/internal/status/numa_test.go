package status_test

import (
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

func TestNUMAResourcesExportersAndPools(t *testing.T) {
	const namespace, resource = "nodeworks-numaresources", "NUMAResourcesOperator numaresourcesoperator"
	f, ctx := setup(t, testenv.Options{AddToScheme: runtime.NewSchemeBuilder(numav1.AddToScheme, mcfgv1.Install)}), t.Context()
	for _, part := range []string{"/crds", "/namespace", ""} {
		f.Expect(f.Install(ctx, "manifests/numaresources"+part)).To(Succeed())
	}
	f.setReady(namespace, "numaresources-operator", 1)
	instance := &numav1.NUMAResourcesOperator{
		Name: numav1.OperatorName,
		Spec: numav1.NUMAResourcesOperatorSpec{NodeGroups: []numav1.NodeGroup{{PoolName: new("worker")}}},
	}
	stock := deploymentNamed(metav1.NamespaceDefault, presence.StockDeployment)
	f.create(stock, mco.NewNode("numa-1", "worker"), instance, &numav1.NUMAResourcesScheduler{Name: numav1.SchedulerName})
	operator := f.startOperator(installed.NUMAResources, nil, "--image-exporter=ours", "--image-scheduler=ours")

	f.Expect(f.unhealthy()).To(ContainElements(
		finding("Operator numaresources", "NoLeader", "ours stands by", "take over"), finding(resource, "NotObserved", "no operator has reported", "")))
	f.setReady(stock.Namespace, stock.Name, 1)
	f.Expect(f.operator(installed.NUMAResources).Leader).To(Equal(installed.Stock))

	f.Expect(f.Client.Delete(ctx, stock)).To(Succeed())
	f.Eventually(f.unhealthy).Should(ConsistOf(
		finding(resource, numav1.ReasonDaemonSetUpdating, "numaresourcesoperator-worker", "describe the pods"),
		finding(resource, numav1.ReasonTopologyMissing, "on numa-1: check that the exporter's pod runs", ""),
		finding("NUMAResourcesScheduler numaresourcesscheduler", numav1.ConditionProgressing, "is updating", "describe the pods")))
	f.Expect(f.operator(installed.NUMAResources).Leader).To(Equal(installed.Ours))

	var exporters appsv1.DaemonSet
	f.Expect(f.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: rte.ComponentName(instance.Name, "worker")}, &exporters)).To(Succeed())
	pod := &corev1.Pod{ObjectMeta: exporters.Spec.Template.ObjectMeta, Spec: exporters.Spec.Template.Spec}
	pod.Namespace, pod.Name, pod.Spec.NodeName = namespace, "exporter", "numa-1"
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&exporters, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	f.create(pod)
	f.patchStatus(pod, "status: {containerStatuses: [{name: %s, state: {waiting: {reason: ImagePullBackOff}}}]}", rte.ContainerName)
	f.patchStatus(&exporters, "status: {desiredNumberScheduled: 1}")
	f.patch(instance, "spec: {imageSpec: mine}")
	f.Eventually(f.unhealthy).Should(ContainElements(
		finding("DaemonSet "+namespace+"/"+exporters.Name, "PodsNotReady", "0 of 1 exporters are ready; not ready: exporter on numa-1 (ImagePullBackOff)", "logs"),
		finding(resource, numav1.ReasonCustomUserImage, "imageSpec", "Correct the field")))

	f.Expect(operator.Stop()).To(Succeed())
	f.patch(instance, "spec: {imageSpec: null}")
	f.Expect(f.unhealthy()).To(ContainElements(
		finding("Operator numaresources", "NoLeader", "has no holder", ""), finding(resource, "NotObserved", "of generation 2, but its spec is at 3", "")))

	crds, err := mco.CRDs(ctx)
	f.Expect(err).NotTo(HaveOccurred())
	f.Expect(f.InstallCRDs(crds...)).To(Succeed())
	degraded := mco.NewPool("worker")
	f.create(degraded, mco.NewPool("new"))
	f.patchStatus(degraded, "status: {conditions: [{type: NodeDegraded, status: 'True', message: node numa-1 cannot be drained}]}")
	f.patch(instance, "metadata: {annotations: {%s: %s}}", numav1.PauseReconciliation.Key, numav1.PauseReconciliation.Value)
	report := f.report()
	f.Expect(report.Unhealthy).To(ContainElement(finding("MachineConfigPool worker", "Degraded", "node numa-1 cannot be drained", "machine-config-daemon")))
	f.Expect(report.Notices).To(ConsistOf(
		finding("MachineConfigPool new", "Updating", "", ""), finding(resource, "Paused", "", numav1.PauseReconciliation.Key)))
}
