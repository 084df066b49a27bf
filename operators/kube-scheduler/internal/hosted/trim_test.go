package hosted_test

import (
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
)

func TestCachedInputsRenderAsFilesDo(t *testing.T) {
	g := NewWithT(t)
	files, cached := inputs(g), inputs(g)
	files.ControlPlane.Spec.Platform.Type, cached.ControlPlane.Spec.Platform.Type = hyperv1.IBMCloudPlatform, hyperv1.IBMCloudPlatform
	files.AssumeSecrets()
	for range 2 {
		for _, object := range []any{cached.ControlPlane, cached.Stock, cached.Kubeconfig, cached.ServingCert} {
			g.Expect(hosted.Trim(object)).To(BeIdenticalTo(object))
		}
		g.Expect(render(g, cached, spec{})).To(Equal(render(g, files, spec{})))
	}
	g.Expect(cached.ServingCert.Data[corev1.TLSPrivateKeyKey]).NotTo(Equal(inputs(g).ServingCert.Data[corev1.TLSPrivateKeyKey]))
}

func TestOurOwnDeploymentIsCachedWhole(t *testing.T) {
	g := NewWithT(t)
	for _, level := range []int32{1, 2, 1} {
		ours := render(g, inputs(g), spec{LogLevel: &level}).Deployment
		g.Expect(hosted.Trim(ours.DeepCopy())).To(Equal(ours))
	}
}
