package acceptance_test

import (
	"crypto/tls"
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
)

// running returns the configuration that the scheduler says it has.
func (f *fixture) running() schedulerv1.KubeSchedulerConfiguration {
	body, err := get(f.t.Context(), f.pods(secondary)[0], "/configz")
	f.Expect(err).NotTo(HaveOccurred())
	var page struct {
		Config schedulerv1.KubeSchedulerConfiguration `json:"componentconfig"`
	}
	f.Expect(json.Unmarshal([]byte(body), &page)).To(Succeed(), body)
	return page.Config
}

// accepted returns the offers for which the scheduler completes a handshake.
func (f *fixture) accepted() []string {
	var accepted []string
	for name, offer := range map[string]struct{ version, suite uint16 }{
		"1.0 CBC":    {tls.VersionTLS10, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA},
		"1.2 CBC":    {tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA},
		"1.2 GCM":    {tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256},
		"1.2 ChaCha": {tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256},
		"1.3":        {version: tls.VersionTLS13},
	} {
		config, err := adminTLS()
		f.Expect(err).NotTo(HaveOccurred())
		config.MinVersion, config.MaxVersion, config.CipherSuites = offer.version, offer.version, []uint16{offer.suite}
		if connection, err := (&tls.Dialer{Config: config}).DialContext(f.t.Context(), "tcp", f.pods(secondary)[0].Address(scheduler.Port)); err == nil {
			accepted = append(accepted, name)
			_ = connection.Close()
		}
	}
	return accepted
}

func scoresBy(strategy string) OmegaMatcher {
	return HaveField("PluginConfig", ContainElement(And(HaveField("Name", "NodeResourcesFit"), HaveField("Args.Raw", ContainSubstring(strategy)))))
}

func TestEachPresetAndTLSProfileIsServed(t *testing.T) {
	f := setup(t, hyperv1.SingleReplica, spec{})
	f.awaitReason(v1alpha1.ReasonAsExpected)
	f.Expect(f.accepted()).To(ConsistOf("1.2 GCM", "1.2 ChaCha", "1.3"))

	for _, step := range []struct {
		preset, tls string
		profile     OmegaMatcher
		accepted    []string
	}{
		{"HighNodeUtilization", `{"type": "Old", "old": {}}`, scoresBy("MostAllocated"), []string{"1.0 CBC", "1.2 CBC", "1.2 GCM", "1.2 ChaCha", "1.3"}},
		{"NoScoring", `{"type": "Modern"}`, HaveField("Plugins.Score.Disabled", ConsistOf(HaveField("Name", "*"))), []string{"1.3"}},
		{"LowNodeUtilization", `{"type": "Intermediate"}`, scoresBy("LeastAllocated"), []string{"1.2 GCM", "1.2 ChaCha", "1.3"}},
		{
			"", `{"type": "Custom", "custom": {"minTLSVersion": "VersionTLS11", "ciphers": ["ECDHE-RSA-AES128-SHA", "AES128-SHA", "ECDHE-RSA-AES128-GCM-SHA256"]}}`,
			scoresBy("LeastAllocated"),
			[]string{"1.2 CBC", "1.2 GCM", "1.3"},
		},
	} {
		f.rollOut(f.plane, `{"spec": {"configuration": {"scheduler": {"profile": "`+step.preset+`"}, "apiServer": {"tlsSecurityProfile": `+step.tls+`}}}}`)
		f.Expect(f.running().Profiles).To(ConsistOf(step.profile), step.preset)
		f.Expect(f.accepted()).To(ConsistOf(step.accepted), step.tls)
		f.place(secondary, 1)
	}
}

func TestFault02TheSchedulerStopsServingProfiles(t *testing.T) {
	f := setup(t, hyperv1.SingleReplica, spec{})
	pprof := func() error {
		_, err := get(t.Context(), f.pods(secondary)[0], "/debug/pprof/")
		return err
	}
	f.awaitReason(v1alpha1.ReasonAsExpected)
	f.Expect(pprof()).To(Succeed())
	f.rollOut(f.plane, `{"metadata": {"annotations": {"hypershift.openshift.io/disable-profiling": "kube-scheduler"}}}`)
	f.Expect(pprof()).To(MatchError(ContainSubstring("404 Not Found")))
}

func TestFault04APlainImageStarts(t *testing.T) {
	f := setup(t, hyperv1.SingleReplica, spec{Image: "registry.k8s.io/kube-scheduler:v1.37.2"})
	f.awaitReason(v1alpha1.ReasonAsExpected)
	f.Expect(f.pods(secondary)[0].Object.Spec.Containers[0].Command).To(Equal([]string{"kube-scheduler"}))
	f.Expect(f.tuned.Status.IgnoredInputs).To(ConsistOf(HaveField("Field", HaveSuffix("featureGate"))))
	f.place(secondary, 1)
}
