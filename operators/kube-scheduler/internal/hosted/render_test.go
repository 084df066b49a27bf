package hosted_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

type spec = v1alpha1.HostedSchedulerSpec

var owner = &v1alpha1.HostedScheduler{Name: "tuned"}

func inputs(g Gomega) *hosted.Inputs {
	in := &hosted.Inputs{ControlPlane: hypershift.NewControlPlane("clusters-a")}
	in.ControlPlane.Spec.Configuration = &hyperv1.ClusterConfiguration{Scheduler: &configv1.SchedulerSpec{}}
	var err error
	_, in.Stock, err = sim.StockScheduler(in.ControlPlane)
	g.Expect(err).NotTo(HaveOccurred())
	in.Kubeconfig, in.ServingCert = sim.Credentials{Kubeconfig: []byte("k"), Certificate: []byte("c"), Key: []byte("k")}.Secrets("clusters-a")
	return in
}

func render(g Gomega, in *hosted.Inputs, asked spec) *hosted.Scheduler {
	rendered, err := hosted.Render(in, asked, owner)
	g.Expect(err).NotTo(HaveOccurred())
	return rendered
}

func containerOf(rendered *hosted.Scheduler) corev1.Container {
	return rendered.Deployment.Spec.Template.Spec.Containers[0]
}

func gatesOf(rendered *hosted.Scheduler) []string {
	var gates []string
	for _, arg := range containerOf(rendered).Args {
		if gate, ok := strings.CutPrefix(arg, scheduler.FeatureGatesFlag); ok {
			gates = append(gates, gate)
		}
	}
	return gates
}

// configOf decodes as strictly as the scheduler does.
func configOf(g Gomega, configMap *corev1.ConfigMap) schedulerv1.KubeSchedulerConfiguration {
	var config schedulerv1.KubeSchedulerConfiguration
	decoder := json.NewDecoder(strings.NewReader(configMap.Data[scheduler.KubeSchedulerConfigKey]))
	decoder.DisallowUnknownFields()
	g.Expect(decoder.Decode(&config)).To(Succeed())
	return config
}

func ignores(field string) OmegaMatcher {
	return ContainElement(HaveField("Field", HaveSuffix(field)))
}

func TestFault03GatesAreTheReleases(t *testing.T) {
	g := NewWithT(t)
	in := inputs(g)
	in.ControlPlane.Spec.Configuration.FeatureGate = &configv1.FeatureGateSpec{FeatureSet: configv1.TechPreviewNoUpgrade}
	in.FeatureGates = &corev1.ConfigMap{Data: map[string]string{
		"feature-gate.yaml": "status:\n  featureGates:\n  - enabled: [{name: Next}]\n    disabled: [{name: Last}]\n  - enabled: [{name: Older}]\n",
	}}
	stock := &in.Stock.Spec.Template.Spec.Containers[0]
	stock.Args = []string{"--feature-gates=Z=true,B=false", "--feature-gates=A=true", "--feature-gates=Z=false"}
	g.Expect(gatesOf(render(g, in, spec{}))).To(Equal([]string{"A=true", "B=false", "Z=true", "Z=false"}))

	stock.Args = nil
	g.Expect(gatesOf(render(g, in, spec{}))).To(Equal([]string{"Next=true", "Last=false"}))

	in.FeatureGates = nil
	g.Expect(gatesOf(render(g, in, spec{}))).To(BeEmpty())
	g.Expect(render(g, in, spec{}).Ignored).To(ignores("featureGate"))

	in.ControlPlane.Spec.Configuration.FeatureGate.FeatureGateSelection = configv1.FeatureGateSelection{
		FeatureSet: configv1.CustomNoUpgrade, CustomNoUpgrade: &configv1.CustomFeatureGates{Enabled: []configv1.FeatureGateName{"Mine"}},
	}
	g.Expect(gatesOf(render(g, in, spec{}))).To(Equal([]string{"Mine=true"}))
}

func TestFault09SecondaryHasItsOwnNameAndLease(t *testing.T) {
	g := NewWithT(t)
	in := inputs(g)
	for _, profile := range []configv1.SchedulerProfile{"", configv1.LowNodeUtilization, configv1.HighNodeUtilization, configv1.NoScoring} {
		in.ControlPlane.Spec.Configuration.Scheduler.Profile = profile
		config := configOf(g, render(g, in, spec{}).ConfigMap)
		g.Expect(config.Profiles).To(ConsistOf(HaveField("SchedulerName", HaveValue(Equal("nodeworks-scheduler")))))
		g.Expect(config.LeaderElection.ResourceNamespace).To(Equal("openshift-kube-scheduler"))
	}
	g.Expect(hosted.Render(in, spec{Profiles: []v1alpha1.Profile{{Name: "default-scheduler"}}}, owner)).Error().
		To(MatchError(ContainSubstring("spec.profiles[0].name")))
}

func TestTakeoverAlwaysServesTheDefaultScheduler(t *testing.T) {
	g := NewWithT(t)
	in := inputs(g)
	in.ControlPlane.Spec.Configuration.Scheduler.Profile = configv1.HighNodeUtilization
	rendered := render(g, in, spec{Mode: v1alpha1.Takeover, Profiles: []v1alpha1.Profile{{Name: "batch", Preset: v1alpha1.NoScoring}}})
	g.Expect(rendered.Profiles).To(Equal([]v1alpha1.Profile{
		{Name: "default-scheduler", Preset: v1alpha1.HighNodeUtilization}, {Name: "batch", Preset: v1alpha1.NoScoring},
	}))
	g.Expect(configOf(g, rendered.ConfigMap).LeaderElection.ResourceNamespace).To(BeEmpty())
}

func TestAnOlderReleaseOnAClusterWithSCCs(t *testing.T) {
	g := NewWithT(t)
	in := inputs(g)
	g.Expect(render(g, in, spec{}).Deployment.Spec.Template.Spec.SecurityContext.RunAsUser).To(HaveValue(BeEquivalentTo(1001)))

	in.ServingCert, in.Stock.Spec.Template.Spec.SecurityContext = nil, nil
	in.Stock.Spec.Template.Spec.Containers[0].LivenessProbe.HTTPGet.Path = "/healthz"
	rendered := render(g, in, spec{})
	g.Expect(rendered.Deployment.Spec.Template.Spec.SecurityContext.RunAsUser).To(BeNil())
	g.Expect([]*corev1.Probe{containerOf(rendered).LivenessProbe, containerOf(rendered).ReadinessProbe}).To(HaveEach(HaveField("HTTPGet.Path", "/healthz")))
	g.Expect(containerOf(rendered).Args).To(ContainElement("--cert-dir=/var/run/kubernetes"))
	g.Expect(rendered.Monitor).To(BeNil())
}

func TestSpecOverridesTheControlPlane(t *testing.T) {
	g := NewWithT(t)
	in := inputs(g)
	in.ControlPlane.Annotations[hyperv1.ResourceRequestOverrideAnnotationPrefix+"/kube-scheduler.kube-scheduler"] = "cpu=1,memory=1Gi"
	in.ControlPlane.Annotations[hyperv1.ResourceRequestOverrideAnnotationPrefix+"/nodeworks-scheduler.kube-scheduler"] = "cpu=2"
	rendered := render(g, in, spec{Replicas: new(int32(1)), LogLevel: new(int32(0))})
	g.Expect(rendered.Deployment.Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
	g.Expect(rendered.Deployment.Spec.Template.Spec.Affinity.PodAntiAffinity).To(BeNil())
	g.Expect(containerOf(rendered).Args).To(ContainElement("-v=0"))
	g.Expect(json.Marshal(containerOf(rendered).Resources.Requests)).To(MatchJSON(`{"cpu": "2", "memory": "1Gi"}`))
}

func TestSettingsWithoutEffectAreListed(t *testing.T) {
	g := NewWithT(t)
	in := inputs(g)
	g.Expect(render(g, in, spec{}).Ignored).To(BeEmpty())

	settings := in.ControlPlane.Spec.Configuration
	settings.Scheduler = &configv1.SchedulerSpec{
		Profile: configv1.NoScoring, DefaultNodeSelector: "a=b", MastersSchedulable: true,
		ProfileCustomizations: configv1.ProfileCustomizations{DynamicResourceAllocation: configv1.DRAEnablementEnabled},
	}
	settings.APIServer = &configv1.APIServerSpec{TLSSecurityProfile: &configv1.TLSSecurityProfile{Modern: &configv1.ModernTLSProfile{}}}
	g.Expect(render(g, in, spec{Profiles: []v1alpha1.Profile{{Name: "a", ScoringStrategy: &v1alpha1.ScoringStrategy{}}}}).Ignored).To(And(
		HaveLen(5), ignores("profileCustomizations"), ignores("defaultNodeSelector"), ignores("mastersSchedulable"),
		ignores("tlsSecurityProfile"), ignores("spec.profiles[0].scoringStrategy")))

	settings.Scheduler, settings.APIServer = &configv1.SchedulerSpec{Profile: "Future"}, nil
	g.Expect(render(g, in, spec{})).To(And(
		HaveField("Ignored", ignores("scheduler.profile")), HaveField("Profiles", ConsistOf(HaveField("Preset", v1alpha1.LowNodeUtilization)))))
}

func TestServiceBudgetAndMonitorSelectOnlyOurPods(t *testing.T) {
	g := NewWithT(t)
	in := inputs(g)
	in.ControlPlane.Spec.Labels = map[string]string{"app": "kube-scheduler"}
	rendered := render(g, in, spec{})
	ours := map[string]string{"app": "nodeworks-scheduler"}
	g.Expect([]map[string]string{rendered.Service.Spec.Selector, rendered.Budget.Spec.Selector.MatchLabels, rendered.Monitor.Spec.Selector.MatchLabels}).To(HaveEach(ours))
	g.Expect([]map[string]string{rendered.Deployment.Spec.Template.Labels, rendered.Service.Labels}).To(HaveEach(HaveKeyWithValue("app", ours["app"])))
	g.Expect(rendered.Monitor.Spec.Endpoints).To(And(
		HaveExactElements(HaveField("Path", "/metrics"), HaveField("Path", "/metrics/resources")),
		HaveEach(HaveField("Relabelings", ConsistOf(And(HaveField("TargetLabel", "_id"), HaveField("Replacement", in.ControlPlane.Spec.ClusterID)))))))
}
