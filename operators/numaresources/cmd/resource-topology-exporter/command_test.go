package main

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestFault18ExclusionsApplyWithoutARestartAndABadEditKeepsThem(t *testing.T) {
	r := newRig(t)
	r.pod("probe-1", 4, kubelet.GiB)
	r.pod("app", 2, kubelet.GiB)
	exporter := r.start()
	r.awaitFree(topology.ResourceCPU, 8, 14)

	r.writeConfig("\ufeffpodExclude:\r\n- {namespacePattern: 'test-*', namePattern: 'probe-*'}\r\nresourceExclude: {'*': [memory]}\r\n")
	r.awaitFree(topology.ResourceCPU, 12, 14)
	r.Expect(r.published()).To(HaveField("Zones", HaveEach(HaveField("Resources", Not(HaveKey(topology.ResourceMemory))))))

	r.writeConfig("podExclude: [{namespacePattern: '[', namePattern: '*'}]")
	r.Eventually(exporter.Log).Should(ContainSubstring("podExclude[0]"))
	r.pod("later", 2, kubelet.GiB)
	r.awaitFree(topology.ResourceCPU, 10, 14)
}

func TestBadInputIsNamedBeforeAnyRequest(t *testing.T) {
	r := newRig(t)
	for arg, message := range map[string]string{
		"--topology-manager-policy=strict": `"strict" is not none`,
		"--pods-fingerprint-method=some":   "--pods-fingerprint-method",
		"--sleep-interval=-1s":             "--sleep-interval",
		"--metrics-mode=udp":               "--metrics-mode",
		"--hostname=Not A Node":            "--hostname",
		"false":                            "not a config root",
	} {
		exporter := r.launch(arg)
		r.Expect(exporter.Wait()).To(HaveOccurred(), arg)
		r.Expect(exporter.Log()).To(ContainSubstring(message))
	}
	r.writeConfig("kubelet: [")
	exporter := r.launch()
	r.Expect(exporter.Wait()).To(HaveOccurred())
	r.Expect(exporter.Log()).To(ContainSubstring(r.configFile))
	r.Expect(r.proxy.Requests(faultproxy.Any)).To(BeEmpty())
}

func TestTheStockConfigTreeYieldsToFlags(t *testing.T) {
	r, root := newRig(t), t.TempDir()
	r.must(os.MkdirAll(filepath.Join(root, "daemon", "config.yaml.d"), 0o750))
	for name, content := range map[string]string{
		"config.yaml":           "topologyExporter: {sleepInterval: 3s, metricsPort: 1000, metricsTLS: {certFile: a.crt}}",
		"config.yaml.d/10.yaml": "topologyExporter: {metricsPort: 2000}",
	} {
		r.must(os.WriteFile(filepath.Join(root, "daemon", name), []byte(content), 0o600))
	}
	exporter := r.launch("--sleep-interval=7s", "--dump-config=.andexit", root)
	r.must(exporter.Wait())
	r.Expect(exporter.Log()).To(And(
		ContainSubstring("sleep-interval: 7s"), ContainSubstring(`metrics-port: "2000"`), ContainSubstring("metrics-cert-file: a.crt"),
	))
}

func TestMetricsAreForThoseWhomRBACAllows(t *testing.T) {
	r := newRig(t)
	address, err := testenv.FreeAddress()
	r.must(err)
	host, port, err := net.SplitHostPort(address)
	r.must(err)
	r.start("--metrics-mode=httptls", "--metrics-auth", "--metrics-ip="+host, "--metrics-port="+port, "--metrics-certs-dir="+t.TempDir())

	name := metav1.ObjectMeta{Name: r.name}
	r.must(cluster.Client.Create(t.Context(), &corev1.ServiceAccount{Namespace: r.name, Name: "scraper"}))
	r.must(cluster.Client.Create(t.Context(), &rbacv1.ClusterRole{
		ObjectMeta: name, Rules: []rbacv1.PolicyRule{{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}}},
	}))
	r.must(cluster.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: r.name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: r.name, Name: "scraper"}},
	}))
	scraper, err := cluster.ServiceAccountConfig(t.Context(), r.name, "scraper")
	r.must(err)

	url := "https://" + address + "/metrics"
	r.Expect(testenv.Get(t.Context(), url, "")).Error().To(MatchError(ContainSubstring("401")))
	r.Expect(testenv.Get(t.Context(), url, identity.BearerToken)).Error().To(MatchError(ContainSubstring("403")))
	r.Eventually(testenv.Get).WithArguments(t.Context(), url, scraper.BearerToken).Should(And(
		ContainSubstring(`rte_noderesourcetopology_writes_total{node="`+r.name+`",operation="create"`),
		ContainSubstring("rte_operation_delay_milliseconds{"), ContainSubstring("rte_wakeup_delay_milliseconds{"),
	))
}
