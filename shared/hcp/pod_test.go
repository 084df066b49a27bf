package hcp_test

import (
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

const override = hyperv1.ResourceRequestOverrideAnnotationPrefix + "/"

func podFor(g Gomega, p *hyperv1.HostedControlPlane) corev1.PodTemplateSpec {
	settings, err := hcp.NewPodSettings(p, "stock", "ours")
	g.Expect(err).NotTo(HaveOccurred())
	deployment := &appsv1.Deployment{
		Name: "ours",
		Spec: appsv1.DeploymentSpec{Replicas: new(hcp.Replicas(p)), Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "ours"}},
			Spec: corev1.PodSpec{
				InitContainers: []corev1.Container{{Name: "init"}},
				Containers:     []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: requests("1", "1Mi")}}},
				Volumes:        []corev1.Volume{{Name: "config"}, {Name: "tmp", EmptyDir: &corev1.EmptyDirVolumeSource{}}},
			},
		}},
	}
	settings.ApplyTo(deployment)
	return deployment.Spec.Template
}

func requests(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

func TestPodTakesTheHCPsSettings(t *testing.T) {
	g := NewWithT(t)
	p := plane(map[string]string{hyperv1.RestartDateAnnotation: "today", hyperv1.ControlPlanePriorityClass: "gold"})
	p.Spec.ControlPlaneReleaseImage = new("release:2")
	p.Spec.Labels = map[string]string{"team": "blue", "app": "theirs"}
	p.Spec.NodeSelector = map[string]string{"role": "infra"}
	p.Spec.Tolerations = []corev1.Toleration{{Key: "infra", Operator: corev1.TolerationOpExists}}

	pod := podFor(g, p)
	g.Expect(pod.Labels).To(Equal(map[string]string{
		"app": "ours", "team": "blue", hyperv1.ControlPlaneComponentLabel: "ours", hcp.ColocationLabel: "clusters-a",
	}))
	g.Expect(pod.Annotations).To(Equal(map[string]string{
		hyperv1.RestartDateAnnotation: "today", hyperv1.ReleaseImageAnnotation: "release:2", hcp.SafeToEvictAnnotation: "tmp",
	}))
	g.Expect(pod.Spec.PriorityClassName).To(Equal("gold"))
	g.Expect(pod.Spec.NodeSelector).To(Equal(p.Spec.NodeSelector))
	g.Expect(pod.Spec.Tolerations).To(HaveExactElements(HaveField("Value", "true"), HaveField("Value", "clusters-a"), HaveField("Key", "infra")))
}

func TestReplicasSpread(t *testing.T) {
	g := NewWithT(t)
	zone, host := HaveField("TopologyKey", corev1.LabelTopologyZone), HaveField("TopologyKey", corev1.LabelHostname)
	p := plane(nil)
	g.Expect(podFor(g, p).Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution).To(ConsistOf(zone, host))

	for _, p.Spec.Platform.Type = range []hyperv1.PlatformType{hyperv1.KubevirtPlatform, hyperv1.OpenStackPlatform} {
		apart := podFor(g, p).Spec.Affinity.PodAntiAffinity
		g.Expect(apart.RequiredDuringSchedulingIgnoredDuringExecution).To(ConsistOf(host))
		g.Expect(apart.PreferredDuringSchedulingIgnoredDuringExecution).To(ConsistOf(HaveField("PodAffinityTerm", zone)))
	}

	p.Spec.ControllerAvailabilityPolicy = hyperv1.SingleReplica
	g.Expect(podFor(g, p).Spec.Affinity.PodAntiAffinity).To(BeNil())
}

func TestRequestOverrides(t *testing.T) {
	g := NewWithT(t)
	pod := podFor(g, plane(map[string]string{
		override + "stock.main": "cpu=2,memory=2Mi",
		override + "ours.main":  "cpu=3,",
		override + "ours.init":  "cpu = 4, memory = 4Mi",
		override + "other.main": "nonsense",
	}))
	g.Expect(pod.Spec.Containers[0].Resources.Requests).To(Equal(requests("3", "2Mi")))
	g.Expect(pod.Spec.InitContainers[0].Resources.Requests).To(Equal(requests("4", "4Mi")))
}

func TestBadSettingsNameTheirField(t *testing.T) {
	annotated := func(key, value string) *hyperv1.HostedControlPlane { return plane(map[string]string{key: value}) }
	with := func(spec hyperv1.HostedControlPlaneSpec) *hyperv1.HostedControlPlane {
		return &hyperv1.HostedControlPlane{Spec: spec}
	}
	tolerating := func(toleration corev1.Toleration) *hyperv1.HostedControlPlane {
		return with(hyperv1.HostedControlPlaneSpec{Tolerations: []corev1.Toleration{toleration}})
	}
	for want, p := range map[string]*hyperv1.HostedControlPlane{
		`"" is not an amount of cpu`:      annotated(override+"ours.main", "cpu"),
		`"-1" is not an amount of memory`: annotated(override+"ours.main", "memory=-1"),
		`"cpus" is not one of`:            annotated(override+"ours.main", "cpus=1"),
		"control-plane-priority-class]":   annotated(hyperv1.ControlPlanePriorityClass, "Not A Name"),
		"spec.labels":                     with(hyperv1.HostedControlPlaneSpec{Labels: map[string]string{"a": "b c"}}),
		"spec.nodeSelector":               with(hyperv1.HostedControlPlaneSpec{NodeSelector: map[string]string{"a b": "c"}}),
		"spec.tolerations[0].key":         tolerating(corev1.Toleration{Key: "a b"}),
		"spec.tolerations[0].value":       tolerating(corev1.Toleration{Key: "a", Value: "b c"}),
		"must be Exists":                  tolerating(corev1.Toleration{Value: "b"}),
		"must be empty":                   tolerating(corev1.Toleration{Operator: corev1.TolerationOpExists, Value: "b"}),
		"must be Equal or Exists":         tolerating(corev1.Toleration{Key: "a", Operator: "In"}),
		"spec.tolerations[0].effect":      tolerating(corev1.Toleration{Key: "a", Effect: "Never"}),
		"must be NoExecute":               tolerating(corev1.Toleration{Key: "a", TolerationSeconds: new(int64(1))}),
	} {
		_, err := hcp.NewPodSettings(p, "ours")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
