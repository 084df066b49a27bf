package scheduler_test

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
)

// The whole text is compared: a field more, even an empty one, is fatal to a scheduler older than the field.
const commonConfig = `{"kind":"KubeSchedulerConfiguration","apiVersion":"kubescheduler.config.k8s.io/v1",` +
	`"leaderElection":{"leaderElect":true,"leaseDuration":"2m17s","renewDeadline":"1m47s","retryPeriod":"26s"},` +
	`"clientConnection":{"kubeconfig":"/etc/kubernetes/kubeconfig/kubeconfig"}`

func fileOf(g Gomega, config scheduler.Config) string {
	var configMap corev1.ConfigMap
	g.Expect(config.ApplyTo(&configMap, scheduler.OwnerRef{})).To(Succeed())
	return configMap.Data[scheduler.KubeSchedulerConfigKey]
}

func TestReconcileConfigWritesEachProfile(t *testing.T) {
	g := NewWithT(t)
	for profile, rest := range map[configv1.SchedulerProfile]string{
		"":                          `}`,
		"Future":                    `}`,
		configv1.LowNodeUtilization: `}`,
		configv1.HighNodeUtilization: `,"profiles":[{"schedulerName":"default-scheduler","plugins":{"score":{` +
			`"enabled":[{"name":"NodeResourcesFit","weight":5}],"disabled":[{"name":"NodeResourcesBalancedAllocation"}]}},` +
			`"pluginConfig":[{"name":"NodeResourcesFit","args":{"scoringStrategy":{"type":"MostAllocated"}}}]}]}`,
		configv1.NoScoring: `,"profiles":[{"schedulerName":"default-scheduler","plugins":{` +
			`"preScore":{"disabled":[{"name":"*"}]},"score":{"disabled":[{"name":"*"}]}}}]}`,
	} {
		var configMap corev1.ConfigMap
		g.Expect(scheduler.ReconcileConfig(&configMap, scheduler.OwnerRef{}, profile)).To(Succeed())
		g.Expect(configMap).To(Equal(corev1.ConfigMap{Data: map[string]string{"config.json": commonConfig + rest}}))
	}
}

func TestReconcileConfigKeepsOtherKeysAndOwners(t *testing.T) {
	g := NewWithT(t)
	owner, other := paramsOf(g, plane(nil)).OwnerRef, metav1.OwnerReference{Kind: "Backup", Name: "b"}
	configMap := &corev1.ConfigMap{
		OwnerReferences: []metav1.OwnerReference{
			{Kind: "HostedControlPlane", Name: "a", UID: "earlier"}, {Kind: "Other", Name: "c", Controller: new(true)}, other,
		},
		Data: map[string]string{"note": "mine"},
	}
	g.Expect(scheduler.ReconcileConfig(configMap, owner, "")).To(Succeed())
	g.Expect(configMap.OwnerReferences).To(ConsistOf(other, *owner.Reference))
	g.Expect(configMap.Data).To(HaveKeyWithValue("note", "mine"))
}

func TestFault02ProfilingIsTurnedOffInTheFile(t *testing.T) {
	g := NewWithT(t)
	asked := plane(nil)
	asked.Annotations = map[string]string{hyperv1.DisableProfilingAnnotation: "kube-apiserver, kube-scheduler"}
	g.Expect(fileOf(g, paramsOf(g, asked).Config())).To(Equal(commonConfig + `,"enableProfiling":false}`))
	g.Expect(argsOf(deploymentOf(g, asked))).NotTo(ContainElement(HavePrefix("--profiling")))
}

func TestTuning(t *testing.T) {
	g := NewWithT(t)
	g.Expect(fileOf(g, scheduler.Config{QPS: 300})).To(ContainSubstring(`"qps":300,"burst":600}`))
	g.Expect(fileOf(g, scheduler.Config{QPS: 300, Burst: 5})).To(ContainSubstring(`"qps":300,"burst":5}`))
	g.Expect(fileOf(g, scheduler.Config{Profiles: []v1alpha1.Profile{
		{Name: "b", ScoringStrategy: &v1alpha1.ScoringStrategy{
			Type: v1alpha1.RequestedToCapacityRatio, Shape: []v1alpha1.ShapePoint{{Utilization: 100}, {Utilization: 0, Score: 10}},
		}},
		{Name: "a", ScoringStrategy: &v1alpha1.ScoringStrategy{Resources: []v1alpha1.ResourceWeight{{Name: "memory", Weight: 1}, {Name: "cpu", Weight: 3}}}},
	}})).To(Equal(commonConfig + `,"profiles":[` +
		`{"schedulerName":"a","pluginConfig":[{"name":"NodeResourcesFit","args":{"scoringStrategy":{"type":"LeastAllocated",` +
		`"resources":[{"name":"cpu","weight":3},{"name":"memory","weight":1}]}}}]},` +
		`{"schedulerName":"b","pluginConfig":[{"name":"NodeResourcesFit","args":{"scoringStrategy":{"type":"RequestedToCapacityRatio",` +
		`"requestedToCapacityRatio":{"shape":[{"utilization":0,"score":10},{"utilization":100,"score":0}]}}}}]}]}`))
}
