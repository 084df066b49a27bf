package controller

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheGuestKubeconfigGivesAServiceAddressAndNothingToRunOrRead(t *testing.T) {
	g := NewWithT(t)
	const kubeconfig = "{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], clusters: [{name: c, cluster: {server: %q}}], " +
		"users: [{name: u, user: {tokenFile: /token, exec: {command: helper}}}]}"
	config, err := guestConfig(fmt.Sprintf(kubeconfig, "https://kube-apiserver:6443"), "clusters-demo")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Host).To(Equal("https://kube-apiserver.clusters-demo.svc:6443"))
	g.Expect(config.ExecProvider).To(BeNil())
	g.Expect(config.BearerTokenFile).To(BeEmpty())
	for _, faulty := range []string{"", "[", fmt.Sprintf(kubeconfig, "http://kube-apiserver")} {
		g.Expect(guestConfig(faulty, "clusters-demo")).Error().To(HaveOccurred())
	}
}
