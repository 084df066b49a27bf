package ignition_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

const haproxyConfig = "/etc/kubernetes/apiserver-proxy-config/haproxy.cfg"

func proxyPod(g Gomega, payload sim.Payload) (pod corev1.Pod) {
	text, err := payload.File("/etc/kubernetes/manifests/kube-apiserver-proxy.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.UnmarshalStrict(text, &pod)).To(Succeed())
	g.Expect(pod.Spec.HostNetwork).To(BeTrue())
	return pod
}

func TestHAProxyForwardsTheAdvertisedAddressToTheAPIServer(t *testing.T) {
	const public, private = "api.example.com:6443", "spec: {platform: {aws: {endpointAccess: PublicAndPrivate}}, "
	for plane, wanted := range map[string][3]string{
		"": {"172.20.0.1/32", "172.20.0.1:6443", public},
		"spec: {networking: {serviceNetwork: [{cidr: 'fd02::/112'}]}}":                          {"fd00::1/128", "[fd00::1]:6443", public},
		"spec: {networking: {apiServer: {advertiseAddress: 172.21.0.1, port: 443}}}":            {"172.21.0.1/32", "172.21.0.1:443", public},
		private + "configuration: {proxy: {httpsProxy: 'http://proxy.example.com'}}}":           {"172.20.0.1/32", "172.20.0.1:6443", "api.demo.hypershift.local:6443"},
		private + "services: [{service: APIServer, servicePublishingStrategy: {type: Route}}]}": {"172.20.0.1/32", "172.20.0.1:6443", "api.demo.hypershift.local:443"},
	} {
		g := NewWithT(t)
		payload := boot(g, newSource(g, sim.Version, plane, ""))
		g.Expect(*payload.Systemd.Units[0].Contents).To(ContainSubstring("address replace %s dev lo", wanted[0]))
		g.Expect(payload.File(haproxyConfig)).To(And(ContainSubstring("bind %s\n", wanted[1]), ContainSubstring("server hosted %s\n", wanted[2])))
		g.Expect(proxyPod(g, payload).Spec.Containers[0].Image).To(Equal(sim.ComponentImage(sim.Version, "haproxy-router")))
	}
}

func TestAPublicClusterGoesThroughItsProxyUnlessExempt(t *testing.T) {
	g := NewWithT(t)
	container := func(noProxy string) corev1.Container {
		return proxyPod(g, boot(g, newSource(g, sim.Version, fmt.Sprintf(behindProxy, noProxy), ""))).Spec.Containers[0]
	}
	g.Expect(container("ample.com,10.9.0.0/16")).To(And(HaveField("Image", sim.ComponentImage(sim.Version, "hypershift")), HaveField("Command", []string{
		"control-plane-operator", "kubernetes-default-proxy", "--listen-addr=172.20.0.1:6443", "--proxy-addr=proxy.example.com:80", "--apiserver-addr=api.example.com:6443",
	})))
	for _, noProxy := range []string{"*", ".example.com", "a, 172.20.0.0/16", "kubernetes.default", "172.31.0.0/16", "10.132.0.0/14"} {
		g.Expect(container(noProxy).Name).To(Equal("haproxy"), noProxy)
	}
}

func TestAnAddressThatIsNotOneReachesNoUnitOrCommand(t *testing.T) {
	for plane, field := range map[string]string{
		`spec: {networking: {apiServer: {advertiseAddress: "1.2.3.4\nExecStart=/bin/true"}}}`: "advertiseAddress",
		`spec: {networking: {apiServer: {advertiseAddress: "fe80::1%a b"}}}`:                  "advertiseAddress",
		`spec: {networking: {apiServer: {port: 70000}}}`:                                      "apiServer.port",
		`spec: {configuration: {proxy: {httpsProxy: "http://user:hunter2@$(HOME)"}}}`:         "httpsProxy",
	} {
		g := NewWithT(t)
		g.Expect(ignition.Render(newSource(g, sim.Version, plane, ""))).Error().
			To(And(HaveField("Reason", v1.ReasonInvalidInput), MatchError(ContainSubstring(field)), Not(MatchError(ContainSubstring("hunter2")))))
	}
}
