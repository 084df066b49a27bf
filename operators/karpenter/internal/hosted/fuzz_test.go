package hosted_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

// Trim reads kubeconfigs in an informer, where nothing recovers from a panic.
func FuzzKubeconfig(f *testing.F) {
	const head = "apiVersion: v1\nkind: Config\ncurrent-context: a\ncontexts: [{name: a, context: {cluster: a, user: a}}]\n"
	f.Add([]byte(head + "clusters: [{name: a, cluster: {server: 'https://a', certificate-authority: /a, proxy-url: 'http://b'}}]\n" +
		"users: [{name: a, user: {token: b, tokenFile: /b, client-key: /c, exec: {command: d}}}]\nextensions: [{name: a, extension: null}]"))
	f.Add([]byte(head + "clusters: [null]"))
	f.Add([]byte("apiVersion: v1\nkind: Status"))
	f.Fuzz(func(t *testing.T, kubeconfig []byte) {
		g := NewWithT(t)
		secret := &corev1.Secret{Name: "a-kubeconfig", Data: map[string][]byte{hosted.KubeconfigKey: kubeconfig}}
		trimmed, err := hosted.Trim(secret.DeepCopy())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(hosted.Server(trimmed.(*corev1.Secret))).To(Equal(hosted.Server(secret)))
		if config, err := karpenter.GuestConfig(kubeconfig); err == nil {
			g.Expect(config.Host).To(Equal(hosted.Server(secret)))
			g.Expect([]any{config.CAFile, config.CertFile, config.KeyFile, config.BearerTokenFile, config.ExecProvider, config.AuthProvider}).To(HaveEach(BeZero()))
		}
	})
}
