package ignition_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

const (
	behindProxy = "spec: {configuration: {proxy: {httpsProxy: 'http://user:password@proxy.example.com', noProxy: %q}}}"
	modernTLS   = "spec: {configuration: {apiServer: {tlsSecurityProfile: {type: Modern, modern: {}}}}}"
)

func newSource(g Gomega, version, planePatch, kubelet string) ignition.Source {
	inputs, err := sim.NewInputs(planePatch)
	g.Expect(err).NotTo(HaveOccurred())
	class := &v1.OpenshiftEC2NodeClass{Name: "tuned"}
	g.Expect(yaml.Unmarshal([]byte("{"+kubelet+"}"), &class.Spec.Kubelet)).To(Succeed())
	return ignition.Source{Inputs: inputs, Class: class, Release: sim.Catalog(version)[sim.ReleaseImage(version)]}
}

func render(g Gomega, source ignition.Source) *ignition.Config {
	config, err := ignition.Render(source)
	g.Expect(err).NotTo(HaveOccurred())
	return config
}

func boot(g Gomega, source ignition.Source) sim.Payload {
	payload, err := sim.BuildPayload(render(g, source).Text)
	g.Expect(err).NotTo(HaveOccurred())
	return payload
}

// If this fails, an upgrade of the operator would replace every node. To change the fingerprint on
// purpose, give it a new scheme, so that running clusters are adopted again.
func TestTheFingerprintOfAFixedInputNeverChanges(t *testing.T) {
	g := NewWithT(t)
	plain := render(g, newSource(g, "4.21.3", "", "")).Fingerprint
	g.Expect(plain).To(BeEquivalentTo("1:d7099271f8844a603e1c3023a5030368688f6992b2690f02133f38d353734273"))
	g.Expect(plain.Hash()).To(Equal("5b2b9fd6"))
	full := newSource(g, "4.23.0", `spec: {configuration: {proxy: {httpsProxy: 'http://proxy.example.com:3128'}, apiServer: {tlsSecurityProfile: {type: Modern}},
		image: {registrySources: {blockedRegistries: [bad.example]}}}}`, "maxPods: 120, podPidsLimit: 4096, logging: {verbosity: 2}")
	g.Expect(render(g, full).Fingerprint).To(BeEquivalentTo("1:cf636e38940200e16f958dc9bccc58b36bcb5540b5bb36d38a96e338108f8579"))
}

func TestTheFingerprintChangesWithWhatReachesNodesAndNothingElse(t *testing.T) {
	g := NewWithT(t)
	fingerprint := func(version, plane, kubelet string) ignition.Fingerprint {
		return render(g, newSource(g, version, plane, kubelet)).Fingerprint
	}
	base, seen := fingerprint(sim.Version, "", ""), map[ignition.Fingerprint]string{}
	for _, input := range [][3]string{
		{sim.Version},
		{"4.23.0"},
		{"4.23.0", modernTLS},
		{sim.Version, "", "maxPods: 5"},
		{sim.Version, "", "cpuCFSQuota: false"},
		{sim.Version, "", "resolvConf: ''"},
		{sim.Version, "spec: {pullSecret: {name: other}}"},
		{sim.Version, "spec: {additionalTrustBundle: null}"},
		{sim.Version, "spec: {configuration: {proxy: {httpProxy: 'http://proxy.example.com'}}}"},
		{sim.Version, "spec: {configuration: {image: {newerThanOurTypes: true}}}"},
		{sim.Version, "spec: {networking: {apiServer: {port: 443}}}"},
		{sim.Version, "spec: {platform: {aws: {endpointAccess: Private}}}"},
	} {
		changed := fingerprint(input[0], input[1], input[2])
		g.Expect(seen).NotTo(HaveKey(changed), "%q", input)
		seen[changed] = input[1]
	}
	for _, plane := range []string{
		modernTLS, "spec: {configuration: {proxy: {trustedCA: {name: ''}}, image: {}, oauth: {tokenConfig: {accessTokenMaxAgeSeconds: 5}}}}",
		"spec: {channel: fast-4.21, platform: {aws: {resourceTags: [{key: a, value: b}]}}}",
	} {
		g.Expect(fingerprint(sim.Version, plane, "")).To(Equal(base), plane)
	}

	source := newSource(g, sim.Version, "", "")
	source.ControlPlaneOperatorImage, source.Secrets["pull-secret"].Data[corev1.DockerConfigJsonKey] = "other", []byte("other")
	source.ConfigMaps["ignition-config-fips"].Data["config"] = "---\n# reworded\nstatus: null\n" + sim.MachineConfig("30-fips", "off") + "  osImageURL: ''\n---\n"
	g.Expect(render(g, source).Fingerprint).To(Equal(base))
}

func TestOnlyTheClassesOwnTuningIsGatheredAndCoreConfigsAreAwaited(t *testing.T) {
	g := NewWithT(t)
	source := newSource(g, sim.Version, "", "")
	for _, pool := range []string{"tuned-karpenter", "tuned"} {
		source.ConfigMaps[pool] = &corev1.ConfigMap{
			Name: pool, Labels: map[string]string{hosted.TuningConfigLabel: "true", "hypershift.openshift.io/nodePool": pool},
			Data: map[string]string{"config": sim.MachineConfig(pool, "1") + "---\n" + sim.MachineConfig(pool+"-2", "2")},
		}
	}
	g.Expect(boot(g, source).File("/etc/tuned-karpenter-2")).To(BeEquivalentTo("2"))
	g.Expect(boot(g, source).File("/etc/tuned")).Error().To(HaveOccurred())

	source.ConfigMaps["tuned-karpenter"].Data["config"] = "password: [hunter2"
	g.Expect(ignition.Render(source)).Error().To(MatchError("key config of ConfigMap tuned-karpenter: document 1 is not a YAML object"))
	g.Expect(ignition.Render(newSource(g, sim.Version, "spec: {imageContentSources: [{source: r.example}]}", ""))).Error().
		To(And(HaveField("Reason", v1.ReasonWaitingForInput), MatchError(ContainSubstring("waiting for 3 ConfigMaps"))))
}

func TestAKubeletSettingStaysText(t *testing.T) {
	g := NewWithT(t)
	const text = "a\n---\nkind: MachineConfig\n"
	payload := boot(g, newSource(g, sim.Version, "", `providerID: "a\n---\nkind: MachineConfig\n"`))
	g.Expect(payload.Kubelet()).To(HaveField("ProviderID", text))
}
