package hosted_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
)

func TestTrimKeepsNoCredentialThatIsNotNeeded(t *testing.T) {
	const kubeconfig = "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: s}}], users: [{name: u, user: {token: hunter2}}]}"
	g := NewWithT(t)
	for name, matters := range map[string]bool{"root-ca": false, "ignition-server-ca-cert": true, "admin-kubeconfig": true} {
		secret := &corev1.Secret{Name: name, Data: map[string][]byte{"tls.crt": []byte("certificate"), "tls.key": []byte("hunter2")}}
		if name == "admin-kubeconfig" {
			secret.Data["kubeconfig"] = []byte(kubeconfig)
		}
		once, err := hosted.Trim(secret.DeepCopy())
		g.Expect(err).NotTo(HaveOccurred())
		trimmed := once.(*corev1.Secret)
		g.Expect(hosted.Trim(trimmed.DeepCopy())).To(Equal(trimmed), "a cache may trim twice")
		g.Expect(fmt.Sprintf("%s", trimmed.Data)).NotTo(ContainSubstring("hunter2"))
		g.Expect(hosted.Matters(trimmed)).To(Equal(matters))
		if name == "admin-kubeconfig" {
			g.Expect([]string{hosted.Server(trimmed), hosted.Digest(trimmed)}).To(Equal([]string{"s", hosted.Digest(secret)}))
		}
	}
}
