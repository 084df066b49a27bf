package command_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/openshift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

const stockSchedulerImage = "example.com/stock/scheduler:4.19"

func (f *fixture) schedulerConfig() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(f.namespace, "topo-aware-scheduler-config")}
}

func hasReplicas(n int) OmegaMatcher { return HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(n))) }

func TestSchedulerFields(t *testing.T) {
	f := newFixture(t)
	f.start()
	instance := f.scheduler("{}")
	config := func(name, plugins, args string) OmegaMatcher {
		return hasConfig(fmt.Sprintf(`{
			apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration,
			leaderElection: {leaderElect: true, resourceName: numa-scheduler-leader, resourceNamespace: %s},
			profiles: [{
				schedulerName: %s,
				plugins: {multiPoint: {enabled: [{name: NodeResourceTopologyMatch}], %s}},
				pluginConfig: [{name: NodeResourceTopologyMatch, args: {apiVersion: kubescheduler.config.k8s.io/v1, kind: NodeResourceTopologyMatchArgs, %s}}]
			}]}`, f.namespace, name, plugins, args))
	}
	await(f, f.schedulerConfig(), config("topo-aware-scheduler", "", `scoringStrategy: {type: LeastAllocated}, cacheResyncPeriodSeconds: 5,
		cache: {resyncMethod: Autodetect, foreignPodsDetect: OnlyExclusiveResources, informerMode: Dedicated}`))
	first := await(f, f.deployment(), hasReplicas(1)).Spec.Template
	f.Expect(first.Spec.Containers).To(ConsistOf(And(
		HaveField("Image", ownImage), HaveField("Env", ConsistOf(HaveField("Name", "PFP_STATUS_DUMP"))), HaveField("Resources.Limits", BeEmpty()))))
	await(f, instance, progressing("", "secondary-scheduler"))
	f.rollOutScheduler()
	await(f, instance, available(), hasCondition("DedicatedInformerActive", "True", "", ""), hasCondition("NodeworksScheduler", "True", "OwnImage", ownImage))

	f.patch(instance, `{metadata: {annotations: {config.numa-operator.openshift.io/scheduler-qos-request: guaranteed}}, spec: {
		imageSpec: `+stockSchedulerImage+`, schedulerName: numa, logLevel: TraceAll, cacheResyncPeriod: 1600ms, cacheResyncDebug: Disabled,
		schedulerInformer: Shared, cacheResyncDetection: Aggressive, preemptionMode: Enabled, replicas: 0,
		scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 3}, {name: memory}]}}}`)
	await(f, f.schedulerConfig(), config("numa", "disabled: [{name: DynamicResources}]", `cacheResyncPeriodSeconds: 2, preemptionMode: Enabled,
		scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 3}, {name: memory, weight: 1}]},
		cache: {resyncMethod: Autodetect, foreignPodsDetect: All, informerMode: Shared}`))
	second := await(f, f.deployment(), hasReplicas(0)).Spec.Template
	f.Expect(second.Annotations["configmap.hash"]).NotTo(Equal(first.Annotations["configmap.hash"]))
	container := second.Spec.Containers[0]
	f.Expect(container).To(And(HaveField("Image", stockSchedulerImage), HaveField("Env", BeEmpty()), HaveField("Args", ContainElement("-v=8"))))
	f.Expect(container.Resources.Limits).To(And(Equal(container.Resources.Requests), HaveKeyWithValue(corev1.ResourceCPU, resource.MustParse("600m"))))

	await(f, instance, progressing("", "")) // The Deployment's Available is for its old spec.
	f.rollOutScheduler()
	await(f, instance, available(), hasCondition("DedicatedInformerActive", "False", "", ""), hasCondition("NodeworksScheduler", "False", "OtherImage", "remove spec.imageSpec"))
	f.Expect(instance.Status).To(And(
		HaveField("SchedulerName", "numa"), HaveField("CacheResyncPeriod", BeEquivalentTo("2s")),
		HaveField("Deployment", numav1.NamespacedName{Namespace: f.namespace, Name: "secondary-scheduler"}),
		HaveField("RelatedObjects", HaveExactElements(HaveField("Name", f.namespace), HaveField("Resource", "deployments")))))
}

func TestSchedulerReplicasFollowTheNodes(t *testing.T) {
	for role, controlPlane := range map[string]configv1.TopologyMode{"control-plane": configv1.HighlyAvailableTopologyMode, "worker": configv1.ExternalTopologyMode} {
		t.Run(role, func(t *testing.T) {
			f := newFixture(t)
			f.must(openshift.Describe(f.ctx, cluster.Client, "4.20.1", controlPlane))
			third := mco.NewNode("third", "infra")
			f.create(mco.NewNode("first", role), mco.NewNode("second", role), third)
			f.start()
			instance := f.scheduler("{}")
			await(f, f.deployment(), hasReplicas(1))
			await(f, instance, hasCondition("DedicatedInformerActive", "False", "", ""))

			f.patch(third, "metadata: {labels: {node-role.kubernetes.io/"+role+": ''}}")
			await(f, f.deployment(), hasReplicas(3))
			f.patch(instance, "spec: {replicas: 4}")
			await(f, instance, degraded("InvalidSpec", role+" Nodes, which is 3"))
			f.Expect(live(f, f.deployment())()).To(hasReplicas(3))
		})
	}
}

func TestBadSchedulerSpecChangesNothingThatRuns(t *testing.T) {
	f := newFixture(t)
	f.create(mco.NewNode("managed-1"), mco.NewNode("managed-2"))
	f.start()
	instance := f.scheduler("replicas: 2")
	f.rollOutScheduler()
	await(f, instance, available())
	before := len(f.writes())
	for spec, want := range map[string]OmegaMatcher{
		"{imageSpec: 'not an image'}":        degraded("InvalidSchedulerImage", "spec.imageSpec"),
		"{schedulerName: default-scheduler}": degraded("InvalidSpec", "two schedulers"),
		"{schedulerName: 'My Scheduler'}":    degraded("InvalidSpec", "spec.schedulerName"),
		"{cacheResyncPeriod: '5'}":           degraded("InvalidSpec", "spec.cacheResyncPeriod"),
		"{replicas: -1}":                     degraded("InvalidSpec", "spec.replicas"),
	} {
		f.replaceSpec(instance, spec)
		await(f, instance, want, hasCondition("NodeworksScheduler", "True", "OwnImage", ""), HaveField("Status.SchedulerName", "topo-aware-scheduler"))
	}
	f.Expect(f.writes()[before:]).To(HaveEach(HaveField("Resource", HavePrefix("numaresourcesschedulers"))))
}

func TestOldServerKeepsItsWorkingScheduler(t *testing.T) {
	f := newFixture(t)
	upgrade := f.proxy.Inject(faultproxy.Any, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/version" {
				_, _ = io.WriteString(w, `{"major": "1", "minor": "30", "gitVersion": "v1.30.14"}`)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	f.start()
	instance := f.scheduler("imageSpec: " + stockSchedulerImage)
	f.rollOutScheduler()
	await(f, instance, available())
	before := len(f.writes())

	for _, spec := range []string{"{}", "{imageSpec: 'example.com/nodeworks/numaresources:2'}"} {
		f.replaceSpec(instance, spec)
		await(f, instance, degraded("UnsupportedKubernetesVersion", "1.30.14"), hasCondition("NodeworksScheduler", "False", "OtherImage", stockSchedulerImage))
	}
	f.Expect(f.writes()[before:]).To(HaveEach(HaveField("Resource", HavePrefix("numaresourcesschedulers"))))

	upgrade()
	f.settle()
	await(f, instance, hasCondition("NodeworksScheduler", "True", "OwnImage", ":2"))
}
