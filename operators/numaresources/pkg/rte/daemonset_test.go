package rte_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
)

func podFor(t *testing.T, exporter rte.Exporter, group string) corev1.PodTemplateSpec {
	t.Helper()
	g := NewWithT(t)
	q := query(g, exporter.Cluster.Platform, rte.PoolOf(machineConfigPool("a")))
	g.Expect(yaml.UnmarshalStrict([]byte(group), q.Trees[0].NodeGroup)).To(Succeed())
	return daemonSetsOf(rte.FromClient(t.Context(), emptyCluster, q).State(q.Manifests, exporter.Update))["a"].Spec.Template
}

func TestGroupConfigBecomesFlags(t *testing.T) {
	g := NewWithT(t)
	for config, want := range map[string][]string{
		"{}":                                   {"--sleep-interval=10s", "--pods-fingerprint-method=with-exclusive-resources", "-v=6", "--metrics-tls-min-version=VersionTLS13"},
		"{podsFingerprinting: Enabled}":        {"--pods-fingerprint", "--pods-fingerprint-method=all"},
		"{podsFingerprinting: Disabled}":       {"--pods-fingerprint=false"},
		"{infoRefreshPeriod: 90s}":             {"--sleep-interval=1m30s"},
		"{infoRefreshPeriod: '0'}":             {"--sleep-interval=0s"},
		"{infoRefreshMode: Events}":            {"--sleep-interval=0s"},
		"{infoRefreshMode: PeriodicAndEvents}": {"--sleep-interval=10s"},
		"{infoRefreshPause: Enabled}":          {"--no-publish"},
	} {
		exporter := rte.Exporter{LogLevel: "Trace", Cluster: platform.Info{Platform: platform.HyperShift, TLS: platform.TLS{MinVersion: "VersionTLS13"}}}
		g.Expect(podFor(t, exporter, "config: "+config).Spec.Containers[0].Args).To(ContainElements(want), config)
	}

	stock := podFor(t, rte.Exporter{ForeignImage: true}, "config: {infoRefreshMode: Events}").Spec.Containers[0]
	g.Expect(stock.Args).To(ContainElement("--sleep-interval=10s"))
	g.Expect(stock.Args).NotTo(ContainElement("--no-publish"))
	g.Expect(stock.LivenessProbe).To(BeNil())
}

func TestSELinuxTypeFollowsVersionAndAnnotation(t *testing.T) {
	g := NewWithT(t)
	const custom = "annotations: {config.node.openshift-kni.io/selinux-policy: custom}"
	for _, c := range []struct {
		on                        platform.Platform
		version, group, kind, scc string
	}{
		{platform.OpenShift, "4.17.9", "{}", "rte.process", "resource-topology-exporter"},
		{platform.OpenShift, "4.18.0-rc.1", "{}", "container_device_plugin_t", "resource-topology-exporter-v2"},
		{platform.OpenShift, "5.0.0", "{}", "container_device_plugin_t", "resource-topology-exporter-v2"},
		{platform.OpenShift, "4.20.1", custom, "rte.process", "resource-topology-exporter"},
		{platform.HyperShift, "4.17.9", "{}", "container_device_plugin_t", "resource-topology-exporter-v2"},
	} {
		pod := podFor(t, rte.Exporter{Cluster: platform.Info{Platform: c.on, Version: version.MustParseGeneric(c.version)}, KubeletConfigFile: "/k"}, c.group)
		g.Expect(pod.Spec.Containers[0].SecurityContext.SELinuxOptions).To(Equal(&corev1.SELinuxOptions{Type: c.kind, Level: "s0"}))
		g.Expect(pod.Annotations).To(And(HaveKeyWithValue("openshift.io/required-scc", c.scc), HaveKey("target.workload.openshift.io/management")))
		g.Expect(pod.Spec.Volumes).NotTo(ContainElement(HaveField("Name", "host-kubelet-config")))
	}

	plain := podFor(t, rte.Exporter{Cluster: platform.Info{Platform: platform.Kubernetes}, KubeletConfigFile: "/k"}, custom)
	g.Expect(plain.Spec.Containers[0].SecurityContext.SELinuxOptions).To(BeNil())
	g.Expect(plain.Annotations).To(BeEmpty())
	g.Expect(plain.Spec.Volumes[len(plain.Spec.Volumes)-1].HostPath.Path).To(Equal("/k"))
}
