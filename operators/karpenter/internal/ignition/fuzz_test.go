package ignition_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/coreos/go-systemd/v22/unit"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"golang.org/x/net/http/httpguts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

// endpointPattern admits nothing that haproxy, a flag or the kubelet's $(NAME) would read as more than an address.
const endpointPattern = `([A-Za-z0-9.-]+|\[[0-9A-Fa-f:.]+\]):[0-9]+`

var haproxyLine = regexp.MustCompile(`^(global|listen api|  (log|maxconn|mode|retries|timeout) [a-z0-9 -]+|  (bind|server hosted) ` + endpointPattern + `)$`)

func FuzzAPIProxy(f *testing.F) {
	f.Add("demo", false, "172.20.0.1", "https://api.example.com:6443", "", "", "")
	f.Add("demo", false, "fd00::1", "https://[fd01::1]", "http://user:password@proxy.example.com", ".example.org, 10.0.0.0/8", "a/b:c\ncommand: [sh]")
	f.Add("demo", false, "fd00::1%a\nExecStart=/bin/sh", "https://a", "", "", "")
	f.Add("demo", false, "10.0.0.1", "https://$(A):1", "http://$(A)", "", "")
	f.Add("demo", false, "10.0.0.1", "https://\u212a.example.com", "", "", "")
	f.Add("demo\n  server other", true, "10.0.0.1", "", "", "", "")
	f.Fuzz(func(t *testing.T, name string, private bool, advertised, server, proxy, noProxy, image string) {
		g := NewWithT(t)
		source := newSource(g, sim.Version, "", "")
		source.Name, source.Annotations[hyperv1.ControlPlaneOperatorImageAnnotation] = name, strings.ToValidUTF8(image, "")
		source.Spec.Networking.APIServer = &hyperv1.APIServerNetworking{AdvertiseAddress: &advertised}
		source.Spec.Configuration = &hyperv1.ClusterConfiguration{Proxy: &configv1.ProxySpec{HTTPSProxy: proxy, NoProxy: noProxy}}
		if private {
			source.Spec.Platform.AWS.EndpointAccess = hyperv1.Private
		}
		kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
			CurrentContext: "a", Contexts: map[string]*clientcmdapi.Context{"a": {Cluster: "a"}}, Clusters: map[string]*clientcmdapi.Cluster{"a": {Server: server}},
		})
		if err != nil {
			t.Skip()
		}
		source.Secrets[source.Status.KubeConfig.Name] = &corev1.Secret{Data: map[string][]byte{hosted.KubeconfigKey: kubeconfig}}
		config, err := ignition.Render(source)
		if err != nil {
			return
		}
		payload, err := sim.BuildPayload(config.Text)
		g.Expect(err).NotTo(HaveOccurred())

		g.Expect(payload.Systemd.Units).To(HaveLen(1))
		options, err := unit.DeserializeOptions(strings.NewReader(*payload.Systemd.Units[0].Contents))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(options).To(HaveLen(10))
		g.Expect(options).To(HaveEach(HaveField("Value", MatchRegexp(`^[A-Za-z0-9 ./:'-]+$`))))
		g.Expect(options).To(ContainElement(HaveField("Value", HaveSuffix(" src "+netip.MustParseAddr(advertised).String()))))

		containers := proxyPod(g, payload).Spec.Containers
		g.Expect(containers).To(HaveLen(1))
		if file, err := payload.File(haproxyConfig); err == nil {
			g.Expect(strings.Split(strings.TrimSpace(string(file)), "\n")).To(HaveEach(Or(BeEmpty(), Satisfy(haproxyLine.MatchString))))
		} else {
			g.Expect(containers[0].Command[2:]).To(And(HaveLen(3), HaveEach(MatchRegexp(`^--[a-z]+-addr=`+endpointPattern+`$`))))
		}
	})
}

func FuzzSuppliedConfig(f *testing.F) {
	f.Add(sim.MachineConfig("a", "1") + "---\n# nothing\n---\napiVersion: v1\nkind: KubeletConfig\nspec: {machineConfigPoolSelector: 5}\n")
	f.Add("apiVersion: v1\nkind: ContainerRuntimeConfig\nspec: hunter2\n")
	f.Add("password: [hunter2")
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		source := newSource(g, sim.Version, "", "")
		source.ConfigMaps["ignition-config-fips"].Data["config"] = text
		config, err := ignition.Render(source)
		if err != nil {
			// The error goes to the hosted cluster, whose users may not read the config.
			g.Expect(strings.Contains(err.Error(), "hunter2") && !strings.Contains(text, "name")).To(BeFalse(), err.Error())
			return
		}
		g.Expect(render(g, source)).To(Equal(config))
	})
}

// Whatever the Secrets held before, an instance asks this endpoint for its payload, with these three headers.
func FuzzUserData(f *testing.F) {
	const previous = `{"ignition":{"version":"3.2.0","config":{"merge":[{"source":"https://old/ignition","httpHeaders":[{"name":"Authorization","value":"Bearer YQ=="}]}]}}%s}`
	f.Add("ignition.example.com:443", []byte("a\r\nHost: b"), fmt.Sprintf(previous, ""))
	f.Add("", []byte("b"), fmt.Sprintf(previous, `,"passwd":{}`))
	f.Add("a/b?c#d", []byte("b"), "{")
	f.Add("user@a", []byte("b"), "")
	f.Fuzz(func(t *testing.T, endpoint string, token []byte, before string) {
		g := NewWithT(t)
		source := newSource(g, sim.Version, "", "")
		generation := ignition.Generation{
			Hash: "1a2b3c4d", Token: &corev1.Secret{Data: map[string][]byte{"token": token}}, UserData: &corev1.Secret{Data: map[string][]byte{"value": []byte(before)}},
		}
		var err error
		if generation.UserData, err = ignition.NewPool(source.Inputs, source.Class).UserDataSecret(generation, nil, endpoint); err != nil {
			return
		}
		g.Expect(generation.Value().Token()).To(Equal(string(token)))
		var config sim.Payload
		g.Expect(json.Unmarshal([]byte(generation.Value()), &config)).To(Succeed())
		g.Expect(config.Ignition.Config.Merge).To(HaveLen(1))
		request := config.Ignition.Config.Merge[0]
		address, err := url.Parse(*request.Source)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(*address).To(Equal(url.URL{Scheme: "https", Host: cmp.Or(endpoint, address.Host), Path: "/ignition"}))
		g.Expect(request.HTTPHeaders).To(And(HaveLen(3), HaveEach(HaveField("Value", HaveValue(Satisfy(httpguts.ValidHeaderFieldValue))))))
	})
}
