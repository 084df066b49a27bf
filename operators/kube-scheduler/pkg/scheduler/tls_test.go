package scheduler_test

import (
	"crypto/tls"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	cliflag "k8s.io/component-base/cli/flag"
	"pgregory.net/rapid"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
)

const gcm128 = "ECDHE-RSA-AES128-GCM-SHA256"

func withTLS(profile *configv1.TLSSecurityProfile) *hyperv1.HostedControlPlane {
	return plane(&hyperv1.ClusterConfiguration{APIServer: &configv1.APIServerSpec{TLSSecurityProfile: profile}})
}

func custom(minimum configv1.TLSProtocolVersion, ciphers ...string) *configv1.TLSSecurityProfile {
	return &configv1.TLSSecurityProfile{Type: configv1.TLSProfileCustomType, Custom: &configv1.CustomTLSProfile{
		MinTLSVersion: minimum, Ciphers: ciphers,
	}}
}

func TestNamedTLSProfiles(t *testing.T) {
	g := NewWithT(t)
	for _, want := range []struct {
		profile *configv1.TLSSecurityProfile
		version string
		suites  int
	}{
		{nil, "VersionTLS12", 6},
		{&configv1.TLSSecurityProfile{Type: configv1.TLSProfileOldType}, "VersionTLS10", 10},
		{&configv1.TLSSecurityProfile{Type: configv1.TLSProfileIntermediateType}, "VersionTLS12", 6},
		{&configv1.TLSSecurityProfile{Type: configv1.TLSProfileModernType}, "VersionTLS13", 0},
	} {
		params := paramsOf(g, withTLS(want.profile))
		g.Expect(params.MinTLSVersion()).To(Equal(want.version))
		g.Expect(params.CipherSuites()).To(HaveLen(want.suites))
		g.Expect(params.IgnoredCiphers()).To(BeEmpty())
	}
}

func TestCustomCiphersKeepTheirOrder(t *testing.T) {
	g := NewWithT(t)
	params := paramsOf(g, withTLS(custom(configv1.VersionTLS11, "ECDHE-RSA-AES256-SHA", "AES128-SHA", "TLS_AES_128_GCM_SHA256", gcm128, "typo")))
	g.Expect(params.MinTLSVersion()).To(Equal("VersionTLS11"))
	g.Expect(params.CipherSuites()).To(Equal([]string{"TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"}))
	g.Expect(params.IgnoredCiphers()).To(Equal([]string{"AES128-SHA", "typo"}))
}

func TestFault05NoCipherFlagAtTLS13(t *testing.T) {
	g := NewWithT(t)
	args := argsOf(deploymentOf(g, withTLS(custom(configv1.VersionTLS13, gcm128))))
	g.Expect(args).To(ContainElement("--tls-min-version=VersionTLS13"))
	g.Expect(args).NotTo(ContainElement(HavePrefix("--tls-cipher-suites")))
}

func TestFault06UnusableCiphersAreRefused(t *testing.T) {
	g := NewWithT(t)
	for want, profile := range map[string]*configv1.TLSSecurityProfile{
		"starts only with " + gcm128:    custom(configv1.VersionTLS12, "ECDHE-RSA-AES256-GCM-SHA384"),
		"none of the ciphers is usable": custom(configv1.VersionTLS12, "DHE-RSA-AES128-GCM-SHA256", "TLS_AES_128_GCM_SHA256"),
		`minTLSVersion "1.2"`:           custom("1.2", gcm128),
	} {
		_, err := scheduler.NewKubeSchedulerParams(withTLS(profile), images, false)
		g.Expect(err).To(MatchError(And(HavePrefix(scheduler.TLSProfileField), ContainSubstring(want))))
	}

	input := inputOf(g, plane(nil))
	input.CipherSuites = append(input.CipherSuites, gcm128)
	deployment := &appsv1.Deployment{}
	g.Expect(scheduler.ReconcileDeployment(deployment, input)).To(MatchError(ContainSubstring("not the IANA name")))
	g.Expect(*deployment).To(BeZero())
}

func TestFault07IncompleteTLSProfiles(t *testing.T) {
	g := NewWithT(t)
	g.Expect(paramsOf(g, withTLS(&configv1.TLSSecurityProfile{})).MinTLSVersion()).To(Equal("VersionTLS12"))
	for kind, want := range map[configv1.TLSProfileType]string{configv1.TLSProfileCustomType: "needs the field custom", "Future": `type "Future"`} {
		profile := &configv1.TLSSecurityProfile{Type: kind}
		_, err := scheduler.NewKubeSchedulerParams(withTLS(profile), images, false)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		byHand := scheduler.KubeSchedulerParams{APIServer: &configv1.APIServerSpec{TLSSecurityProfile: profile}}
		g.Expect(byHand.CipherSuites()).To(HaveLen(6))
	}
}

func TestAnyCustomProfileIsRefusedOrGivesFlagsThatTheSchedulerParses(t *testing.T) {
	names := slices.Concat(configv1.TLSProfiles[configv1.TLSProfileOldType].Ciphers, []string{"", "a,b", "ECDHE-RSA-DES-CBC3-SHA"})
	versions := []configv1.TLSProtocolVersion{"", configv1.VersionTLS10, configv1.VersionTLS12, configv1.VersionTLS13}
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		version, ciphers := rapid.SampledFrom(versions).Draw(t, "version"), rapid.SliceOf(rapid.SampledFrom(names)).Draw(t, "ciphers")
		asked := withTLS(custom(version, ciphers...))
		if version != configv1.VersionTLS13 && !slices.Contains(ciphers, gcm128) && !slices.Contains(ciphers, "ECDHE-ECDSA-AES128-GCM-SHA256") {
			g.Expect(scheduler.NewKubeSchedulerParams(asked, images, false)).Error().To(HaveOccurred())
			return
		}
		var suites []string
		for _, arg := range argsOf(deploymentOf(g, asked)) {
			if list, ok := strings.CutPrefix(arg, "--tls-cipher-suites="); ok {
				suites = strings.Split(list, ",")
			}
		}
		omitted := len(suites) == 0
		g.Expect(omitted).To(Equal(version == configv1.VersionTLS13))
		ids, err := cliflag.TLSCipherSuites(suites)
		g.Expect(err).NotTo(HaveOccurred())
		for _, insecure := range tls.InsecureCipherSuites() {
			g.Expect(ids).NotTo(ContainElement(insecure.ID))
		}
	})
}
