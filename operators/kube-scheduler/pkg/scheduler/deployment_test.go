package scheduler_test

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
)

func inputOf(g Gomega, plane *hyperv1.HostedControlPlane) scheduler.DeploymentInput {
	params := paramsOf(g, plane)
	config := &corev1.ConfigMap{Name: "config"}
	g.Expect(params.Config().ApplyTo(config, params.OwnerRef)).To(Succeed())
	return params.DeploymentInput(config)
}

func deploymentOf(g Gomega, plane *hyperv1.HostedControlPlane) *appsv1.Deployment {
	deployment := &appsv1.Deployment{Name: "mine"}
	g.Expect(scheduler.ReconcileDeployment(deployment, inputOf(g, plane))).To(Succeed())
	return deployment
}

func argsOf(deployment *appsv1.Deployment) []string {
	return deployment.Spec.Template.Spec.Containers[0].Args
}

func TestReconcileDeploymentInItsSimplestForm(t *testing.T) {
	g := NewWithT(t)
	input := inputOf(g, plane(nil))
	input.FeatureGates, input.CipherSuites, input.MinTLSVersion, input.Platform = nil, nil, "", hyperv1.IBMCloudPlatform
	deployment := &appsv1.Deployment{}
	g.Expect(scheduler.ReconcileDeployment(deployment, input)).To(Succeed())

	g.Expect(argsOf(deployment)).To(Equal([]string{
		"--config=/etc/kubernetes/config/config.json", "--cert-dir=/var/run/kubernetes", "--secure-port=10259",
		"--authentication-kubeconfig=/etc/kubernetes/kubeconfig/kubeconfig", "--authorization-kubeconfig=/etc/kubernetes/kubeconfig/kubeconfig", "-v=2",
	}))
	pod := deployment.Spec.Template.Spec
	g.Expect(pod.Containers[0].LivenessProbe.HTTPGet.Path).To(Equal("/healthz"))
	g.Expect(pod.Containers[0].VolumeMounts).To(ContainElement(HaveField("MountPath", "/var/run/kubernetes")))
	g.Expect(pod.InitContainers[0].Command).To(ContainElement("https://kube-apiserver:2040/readyz"))
	g.Expect(deployment.OwnerReferences).To(ConsistOf(*input.Owner.Reference))
}

func TestReconcileDeploymentKeepsSelectorAndResources(t *testing.T) {
	g := NewWithT(t)
	deployment := deploymentOf(g, plane(nil))
	deployment.Spec.Selector.MatchLabels = map[string]string{"old": "label"}
	tuned := corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}}
	deployment.Spec.Template.Spec.Containers[0].Resources = tuned

	g.Expect(scheduler.ReconcileDeployment(deployment, inputOf(g, plane(nil)))).To(Succeed())
	g.Expect(deployment.Spec.Selector.MatchLabels).To(Equal(map[string]string{"old": "label"}))
	g.Expect(deployment.Spec.Template.Labels).To(HaveKeyWithValue("old", "label"))
	g.Expect(deployment.Spec.Template.Spec.Containers[0].Resources).To(Equal(tuned))

	again := deployment.DeepCopy()
	g.Expect(scheduler.ReconcileDeployment(again, inputOf(g, plane(nil)))).To(Succeed())
	g.Expect(again).To(Equal(deployment))
}

func TestReconcileDeploymentRefusesWhatCannotRun(t *testing.T) {
	g := NewWithT(t)
	for want, spoil := range map[string]func(*scheduler.DeploymentInput){
		"both required":   func(in *scheduler.DeploymentInput) { in.ProberImage = "" },
		"has no key":      func(in *scheduler.DeploymentInput) { in.SchedulerConfig = nil },
		"not of the form": func(in *scheduler.DeploymentInput) { in.FeatureGates = []string{"A=true,B=true"} },
	} {
		input := inputOf(g, plane(nil))
		spoil(&input)
		g.Expect(scheduler.ReconcileDeployment(&appsv1.Deployment{}, input)).To(MatchError(ContainSubstring(want)))
	}
}

func TestConfigHashFollowsTheFile(t *testing.T) {
	g := NewWithT(t)
	hashOf := func(profile configv1.SchedulerProfile) string {
		asked := plane(&hyperv1.ClusterConfiguration{Scheduler: &configv1.SchedulerSpec{Profile: profile}})
		return deploymentOf(g, asked).Spec.Template.Annotations["hypershift.openshift.io/scheduler-config-hash"]
	}
	g.Expect(hashOf("")).To(And(Equal(hashOf(configv1.LowNodeUtilization)), Not(Equal(hashOf(configv1.NoScoring)))))
}

func TestASingleReplicaStaysUntilItsSuccessorIsReady(t *testing.T) {
	g := NewWithT(t)
	single := plane(nil)
	single.Spec.ControllerAvailabilityPolicy = hyperv1.SingleReplica
	spec := deploymentOf(g, single).Spec
	g.Expect(spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
	g.Expect(spec.Strategy.RollingUpdate.MaxUnavailable.IntValue()).To(BeZero())
	g.Expect(spec.Template.Spec.Containers[0].ReadinessProbe).NotTo(BeNil())
}
