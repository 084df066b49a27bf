package hosted_test

import (
	"cmp"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func readUpstream[T any](t *testing.T, name string) *T {
	t.Helper()
	g, object := NewWithT(t), new(T)
	content, err := os.ReadFile(testenv.UpstreamFile(t, "hypershift/"+name))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.UnmarshalStrict(content, object)).To(Succeed())
	return object
}

// takeoverOfUpstream renders for the HCP that HyperShift's own objects were written for.
func takeoverOfUpstream(t *testing.T) (*hosted.Inputs, *hosted.Scheduler) {
	t.Helper()
	in := &hosted.Inputs{
		Stock: readUpstream[appsv1.Deployment](t, "kube-scheduler.deployment.yaml"),
		ControlPlane: &hyperv1.HostedControlPlane{
			Namespace: "hcp-namespace", Name: "hcp",
			Spec: hyperv1.HostedControlPlaneSpec{ReleaseImage: "quay.io/openshift-release-dev/ocp-release:4.16.10-x86_64"},
		},
	}
	in.AssumeSecrets()
	return in, render(NewWithT(t), in, spec{Mode: v1alpha1.Takeover})
}

func TestConfigurationIsHyperShifts(t *testing.T) {
	g := NewWithT(t)
	theirs := readUpstream[corev1.ConfigMap](t, "kube-scheduler.configmap.yaml")
	in, ours := takeoverOfUpstream(t)
	g.Expect(configOf(g, ours.ConfigMap)).To(Equal(configOf(g, theirs)))
	g.Expect(ours.ConfigMap.OwnerReferences).To(Equal(theirs.OwnerReferences))

	// The benchmark's baseline is the simulator's.
	simulated, _, err := sim.StockScheduler(in.ControlPlane)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(configOf(g, simulated)).To(Equal(configOf(g, theirs)))
}

// The test makes each intended change to HyperShift's Deployment. What results must be ours.
func TestDeploymentDiffersFromHyperShiftsOnlyAsIntended(t *testing.T) {
	g := NewWithT(t)
	in, rendered := takeoverOfUpstream(t)
	want, ours := in.Stock.DeepCopy(), rendered.Deployment
	template := &want.Spec.Template
	pod, main := &template.Spec, &template.Spec.Containers[0]

	// Our own name, and none of the marks that HyperShift acts on.
	const name = "nodeworks-default-scheduler"
	want.TypeMeta, want.ResourceVersion, want.Name, pod.Volumes[0].ConfigMap.Name = metav1.TypeMeta{}, "", name, name
	want.Labels = map[string]string{"app": name, modes.ManagedByLabel: modes.ManagedBy}
	want.Spec.Selector.MatchLabels["app"], template.Labels["app"], template.Labels[hyperv1.ControlPlaneComponentLabel] = name, name, name
	for _, term := range pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		term.LabelSelector.MatchLabels = template.Labels
	}

	// Our own hash, and what the way back from Takeover needs.
	delete(template.Annotations, "component.hypershift.openshift.io/config-hash")
	template.Annotations[scheduler.ConfigHashAnnotation] = ours.Spec.Template.Annotations[scheduler.ConfigHashAnnotation]
	want.Annotations = map[string]string{modes.SpecAnnotation: `{"mode":"Takeover"}`, hosted.DescriptionAnnotation: ours.Annotations[hosted.DescriptionAnnotation]}

	// A rollout that finishes on two zones, and a readiness probe.
	want.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
	main.ReadinessProbe = &corev1.Probe{ProbeHandler: *main.LivenessProbe.ProbeHandler.DeepCopy(), PeriodSeconds: 10, TimeoutSeconds: 5, SuccessThreshold: 1, FailureThreshold: 3}
	main.ReadinessProbe.HTTPGet.Path = "/readyz"

	// Restricted pod security.
	pod.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}}
	main.SecurityContext.AllowPrivilegeEscalation = new(false)
	main.SecurityContext.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	pod.InitContainers[0].SecurityContext = main.SecurityContext

	// The order of flags and mounts means nothing.
	for _, container := range []*corev1.Container{main, &ours.Spec.Template.Spec.Containers[0]} {
		slices.Sort(container.Args)
		slices.SortFunc(container.VolumeMounts, func(a, b corev1.VolumeMount) int { return cmp.Compare(a.Name, b.Name) })
	}
	g.Expect(ours).To(BeComparableTo(want))
}
