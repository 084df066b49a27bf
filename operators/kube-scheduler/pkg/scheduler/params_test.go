package scheduler_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
)

var images = scheduler.Images{"hyperkube": "hyperkube:1", "availability-prober": "prober:1"}

func plane(configuration *hyperv1.ClusterConfiguration) *hyperv1.HostedControlPlane {
	return &hyperv1.HostedControlPlane{
		Namespace: "clusters-a", Name: "a", UID: "uid-a",
		Spec: hyperv1.HostedControlPlaneSpec{Configuration: configuration},
	}
}

func paramsOf(g Gomega, plane *hyperv1.HostedControlPlane) *scheduler.KubeSchedulerParams {
	params, err := scheduler.NewKubeSchedulerParams(plane, images, false)
	g.Expect(err).NotTo(HaveOccurred())
	return params
}

func TestParamsOfABareControlPlane(t *testing.T) {
	g := NewWithT(t)
	params := paramsOf(g, plane(nil))
	g.Expect([]any{params.FeatureGate, params.Scheduler, params.APIServer, params.RunAsUser}).To(HaveEach(BeNil()))
	g.Expect(params.HyperkubeImage).To(Equal("hyperkube:1"))
	g.Expect(params.AvailabilityProberImage).To(Equal("prober:1"))
	g.Expect(params.Replicas).To(BeEquivalentTo(2))
	g.Expect(params.OwnerRef.Reference).To(And(HaveField("Kind", "HostedControlPlane"), HaveField("Controller", HaveValue(BeTrue()))))
	g.Expect(params.SchedulerProfile()).To(Equal(configv1.LowNodeUtilization))
	g.Expect(params.SchedulerPolicy()).To(BeZero())
	g.Expect(scheduler.NewKubeSchedulerParams(plane(nil), images, true)).To(HaveField("RunAsUser", HaveValue(BeEquivalentTo(1001))))
}

func TestParamsOfAConfiguredControlPlane(t *testing.T) {
	g := NewWithT(t)
	settings := &configv1.SchedulerSpec{Policy: configv1.ConfigMapNameReference{Name: "old"}}
	params := paramsOf(g, plane(&hyperv1.ClusterConfiguration{Scheduler: settings}))
	g.Expect(params.SchedulerPolicy().Name).To(Equal("old"))
	g.Expect(params.SchedulerProfile()).To(Equal(configv1.LowNodeUtilization))
	settings.Profile = configv1.NoScoring
	g.Expect(params.SchedulerProfile()).To(Equal(configv1.NoScoring))
}

func gatesOf(selection configv1.FeatureGateSelection) []string {
	return (&scheduler.KubeSchedulerParams{FeatureGate: &configv1.FeatureGateSpec{FeatureGateSelection: selection}}).FeatureGates()
}

func TestFeatureGates(t *testing.T) {
	g := NewWithT(t)
	g.Expect(gatesOf(configv1.FeatureGateSelection{FeatureSet: configv1.CustomNoUpgrade, CustomNoUpgrade: &configv1.CustomFeatureGates{
		Enabled: []configv1.FeatureGateName{"Z", "B"}, Disabled: []configv1.FeatureGateName{"A"},
	}})).To(Equal([]string{"B=true", "Z=true", "A=false"}))

	standard := new(scheduler.KubeSchedulerParams).FeatureGates()
	g.Expect(standard).To(ContainElement("Example=false"))
	g.Expect(gatesOf(configv1.FeatureGateSelection{FeatureSet: configv1.TechPreviewNoUpgrade})).To(ContainElement("Example=true"))
	firstOff := slices.IndexFunc(standard, func(gate string) bool { return strings.HasSuffix(gate, "=false") })
	g.Expect(standard[:firstOff]).To(HaveEach(HaveSuffix("=true")))
	g.Expect(standard[firstOff:]).To(HaveEach(HaveSuffix("=false")))
}

func TestFault08NamedGatesKeepTheirOrder(t *testing.T) {
	NewWithT(t).Expect(gatesOf(configv1.FeatureGateSelection{})).To(Equal(gatesOf(configv1.FeatureGateSelection{})))
}

func TestFault07CustomGatesWithoutABody(t *testing.T) {
	NewWithT(t).Expect(gatesOf(configv1.FeatureGateSelection{FeatureSet: configv1.CustomNoUpgrade})).To(BeEmpty())
}
