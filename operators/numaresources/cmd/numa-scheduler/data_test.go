package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/oracle"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func TestNodeIsAvoidedWhileItsExporterIsSilent(t *testing.T) {
	r := newRig(t)
	k, _ := r.addNode(kubelet.NodeOptions{})
	report, err := topology.Decode(k.Topology())
	r.Expect(err).NotTo(HaveOccurred())
	report.LeaseNamespace = r.name
	r.Expect(cluster.Client.Create(t.Context(), report.Encode())).To(Succeed())
	r.start()

	pod := r.pod("pinned", 2)
	r.Expect(r.rejection(pod)).To(ContainSubstring("stale node topology data"))
	unpinned := r.newPod("unpinned", 1)
	unpinned.Spec.Containers[0].Resources = corev1.ResourceRequirements{}
	r.awaitRunning(r.create(unpinned))

	lease := &coordinationv1.Lease{
		Namespace: r.name, Name: k.Name(), Labels: map[string]string{topology.LeaseLabel: "true"},
		Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(time.Hour.Seconds()))},
	}
	r.Expect(cluster.Client.Create(t.Context(), lease)).To(Succeed())
	r.awaitRunning(pod)

	// No event marks the end of a Lease.
	lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = new(metav1.NowMicro()), new(int32(2))
	r.Expect(cluster.Client.Update(t.Context(), lease)).To(Succeed())
	r.Eventually(func() string {
		large := r.newPod("", 10)
		large.GenerateName = "large-"
		return r.rejection(r.create(large))
	}).WithPolling(time.Second).Should(ContainSubstring("stale node topology data"))
}

func TestInvalidTopologyHoldsPodsAndNoTopologyDoesNot(t *testing.T) {
	r := newRig(t)
	k, _ := r.addNode(kubelet.NodeOptions{})
	nrt := k.Topology()
	nrt.Zones[0].Name = "first"
	r.Expect(cluster.Client.Create(t.Context(), nrt)).To(Succeed())
	r.start()
	pod := r.pod("pinned", 2)
	r.Expect(r.rejection(pod)).To(And(ContainSubstring("invalid node topology data"), ContainSubstring(`"first"`)))
	r.Expect(cluster.Client.Delete(t.Context(), &nrtv1alpha2.NodeResourceTopology{ObjectMeta: nrt.ObjectMeta})).To(Succeed())
	r.awaitRunning(pod)
}

func TestStockExporterIsServedSafelyAndShownInAMetric(t *testing.T) {
	r := newRig(t)
	k, _ := r.addNode(kubelet.NodeOptions{})
	r.Expect(cluster.Client.Create(t.Context(), oracle.AsStock(k.Topology()))).To(Succeed())
	address, err := testenv.FreeAddress()
	r.Expect(err).NotTo(HaveOccurred())
	host, port, err := net.SplitHostPort(address)
	r.Expect(err).NotTo(HaveOccurred())
	certificates := t.TempDir()
	r.start("--bind-address="+host, "--secure-port="+port, "--cert-dir="+certificates)

	r.Expect(r.rejection(r.pod("odd", 3))).To(ContainSubstring("may hand out only whole cores"))
	r.awaitRunning(r.pod("first", 6))
	r.awaitRunning(r.pod("second", 6))
	r.Expect(r.rejection(r.pod("third", 4))).To(ContainSubstring(noRoomForFour))

	scraper := rest.CopyConfig(cluster.Config)
	scraper.CAData, scraper.CAFile = nil, certificates+"/kube-scheduler.crt"
	r.Expect(get(t.Context(), rest.AnonymousClientConfig(scraper), "https://"+address+"/metrics")).To(ContainSubstring("forbidden"))
	r.Expect(get(t.Context(), scraper, "https://"+address+"/metrics")).To(And(
		ContainSubstring(`numa_scheduler_nodes{topology="limited"} 1`),
		MatchRegexp(`numa_scheduler_reservations [1-9]`),
		MatchRegexp(`numa_scheduler_rejections_total\{verdict="Uncertain"\} [1-9]`),
	))
}

func get(ctx context.Context, config *rest.Config, url string) (string, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestScoringStrategyPicksTheNode(t *testing.T) {
	for strategy, wantsTight := range map[string]bool{"LeastAllocated": false, "MostAllocated": true} {
		t.Run(strategy, func(t *testing.T) {
			r := newRig(t)
			tight, _ := r.addNode(publishing)
			r.addNode(publishing)
			r.awaitRunning(r.foreignPod("first", 5, tight))
			r.awaitRunning(r.foreignPod("second", 5, tight))
			r.start("--config=" + r.writeFile(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: `+r.name+`
  plugins:
    multiPoint: {enabled: [{name: NodeResourceTopologyMatch}]}
    score: {disabled: [{name: "*"}], enabled: [{name: NodeResourceTopologyMatch}]}
  pluginConfig:
  - name: NodeResourceTopologyMatch
    args: {scoringStrategy: {type: `+strategy+`}}
`))
			gotTight := r.awaitRunning(r.pod("pod", 2)).Spec.NodeName == tight.Name()
			r.Expect(gotTight).To(Equal(wantsTight))
		})
	}
}
