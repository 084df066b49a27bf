package ignition_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/coreos/ignition/v2/config/v3_2/types"
	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func newGeneration(g Gomega, source ignition.Source) (generation ignition.Generation, err error) {
	generation.Hash = "1a2b3c4d"
	content := ignition.Content{Config: render(g, source), Release: "image", Version: sim.Version}
	generation.Token, err = ignition.NewPool(source.Inputs, source.Class).NewToken(generation.Hash, content, now)
	return generation, err
}

func TestATokenSecretIsWhatTheIgnitionServerReads(t *testing.T) {
	g := NewWithT(t)
	source := newSource(g, sim.Version, "spec: {additionalTrustBundle: null}", "")
	generation, err := newGeneration(g, source)
	g.Expect(err).NotTo(HaveOccurred())
	token := generation.Token
	g.Expect(token.Name).To(Equal("token-tuned-karpenter-1a2b3c4d"))
	g.Expect(token.Annotations).To(And(
		HaveKeyWithValue("hypershift.openshift.io/cluster", "clusters-demo/demo"),
		HaveKeyWithValue("hypershift.openshift.io/nodePool", "clusters-demo/tuned-karpenter"),
		HaveKeyWithValue("hypershift.openshift.io/last-token-generation-time", "2026-01-01T12:00:00Z")))
	// The first two are FNV-1a of "[123 125]" and of nothing.
	for key, value := range map[string]string{
		"pull-secret-hash": "829b997b", "additional-trust-bundle-hash": "811c9dc5", "hc-configuration-hash": "c0ffee00",
		"release": "image", "release-version": sim.Version, "os-stream": "rhel-9",
	} {
		g.Expect(string(token.Data[key])).To(Equal(value), key)
	}
	g.Expect(sim.Unpack(token.Data["config"])).To(Equal(render(g, source).Text))
	g.Expect(ignition.ExpireToken(ignition.ExpireToken(token, now), now.Add(time.Hour)).Annotations).
		To(HaveKeyWithValue("hypershift.openshift.io/ignition-token-expiration-timestamp", "2026-01-01T14:00:00Z"))
}

func TestNoTokenIsMadeWhileTheServersSettingsAreBehind(t *testing.T) {
	for key, test := range map[string][2]string{
		"cluster-proxy-01-config.yaml":  {"proxy", "{httpProxy: 'http://proxy.example.com'}"},
		"image-config.yaml":             {"image", "{registrySources: {blockedRegistries: [bad.example]}}"},
		"cluster-apiserver-config.yaml": {"apiServer", "{tlsSecurityProfile: {type: Modern}}"},
	} {
		g := NewWithT(t)
		source := newSource(g, sim.Version, fmt.Sprintf("spec: {configuration: {%s: %s}}", test[0], test[1]), "")
		source.ConfigMaps["machine-config-server"].Data[key] = "spec: {}"
		_, err := newGeneration(g, source)
		g.Expect(err).To(MatchError(ContainSubstring("waiting for HyperShift to copy")), key)
		source.ConfigMaps["machine-config-server"].Data[key] = "{metadata: {name: cluster}, spec: " + test[1] + "}"
		g.Expect(newGeneration(g, source)).NotTo(BeZero())
	}
}

func TestUserDataCarriesTheProxyAndFollowsTheEndpoint(t *testing.T) {
	g := NewWithT(t)
	source := newSource(g, sim.Version, "spec: {configuration: {proxy: {httpsProxy: 'https://proxy.example.com', noProxy: 'a.example, localhost'}}}", "")
	pool := ignition.NewPool(source.Inputs, source.Class)
	generation, err := newGeneration(g, source)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pool.UserDataSecret(generation, nil, "")).Error().To(MatchError(ContainSubstring("--ignition-endpoint")))
	g.Expect(pool.UserDataSecret(generation, nil, "a.example/b?")).Error().To(MatchError(ContainSubstring("host or host:port")))

	for _, step := range [][2]string{{"first.example", "first.example"}, {"", "first.example"}, {"second.example:443", "second.example:443"}} {
		generation.UserData, err = pool.UserDataSecret(generation, map[string]string{"arm64": "ami-1"}, step[0])
		g.Expect(err).NotTo(HaveOccurred())
		parsed, err := sim.ParsePayload([]byte(generation.Value()))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(*parsed.Ignition.Config.Merge[0].Source).To(Equal("https://" + step[1] + "/ignition"))
		g.Expect(parsed.Ignition.Proxy).To(Equal(types.Proxy{HTTPSProxy: new("https://proxy.example.com"), NoProxy: []types.NoProxyItem{
			".cluster.local", ".local", ".svc", ".us-west-2.compute.internal", "10.0.0.0/16", "10.132.0.0/14", "127.0.0.1", "169.254.169.254", "172.31.0.0/16", "a.example", "localhost",
		}}))
	}
	g.Expect(generation.UserData.Labels).To(HaveKeyWithValue("hypershift.openshift.io/ami-arm64", "ami-1"))
	g.Expect(generation.UserData.Data["disableTemplating"]).To(BeEquivalentTo("dHJ1ZQ=="))
}
