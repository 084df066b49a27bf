package component_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/net/http/httpproxy"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

func FuzzEnvironment(f *testing.F) {
	for _, seed := range []string{"http://user:pa$$word@proxy", "$(KUBECONFIG)", "$$(KUBECONFIG)$"} {
		f.Add(seed)
	}
	// To the kubelet $$ is a dollar, and $( starts a reference.
	expand := strings.NewReplacer("$$", "$", "$(", "expanded").Replace
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" {
			t.Skip()
		}
		g := NewWithT(t)
		in, err := sim.NewInputs("")
		g.Expect(err).NotTo(HaveOccurred())
		kubeconfig := in.Secrets[in.KarpenterKubeconfig()]
		in.Spec.InfraID, in.Spec.Platform.AWS.Region = text, text
		in.Secrets[in.KarpenterKubeconfig()] = kubeconfig
		objects, err := component.Render(in, sim.Catalog(sim.Version)[in.Spec.ReleaseImage], component.Settings{ControlPlaneOperatorImage: "a", Proxy: httpproxy.Config{HTTPSProxy: text}})
		g.Expect(err).NotTo(HaveOccurred())
		seen := map[string]string{}
		for _, variable := range objects[len(objects)-1].(*appsv1.Deployment).Spec.Template.Spec.Containers[0].Env {
			seen[variable.Name] = expand(variable.Value)
		}
		g.Expect([]string{seen["CLUSTER_NAME"], seen["AWS_REGION"], seen["HTTPS_PROXY"]}).To(HaveEach(text))
	})
}
