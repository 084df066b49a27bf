package exporter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// rig is the cluster that all measurements share. Each has a node and an exporter of its own.
type rig struct {
	cluster  *testenv.Cluster
	kubelets *kubelet.Cluster
	// scraper trusts the certificate in the cluster's directory, with which exporters serve metrics.
	scraper *http.Client
}

func startRig(ctx context.Context) (*rig, error) {
	crd, err := testenv.ModuleFile(ctx, "github.com/k8stopologyawareschedwg/noderesourcetopology-api", "manifests/crd.yaml")
	if err != nil {
		return nil, err
	}
	cluster, err := testenv.Start(testenv.Options{CRDFiles: []string{crd}, AddToScheme: runtime.NewSchemeBuilder(nrtv1alpha2.AddToScheme)})
	if err != nil {
		return nil, err
	}
	r := &rig{cluster: cluster}
	if r.scraper, err = issueMetricsCertificate(cluster.Dir); err == nil {
		r.kubelets, err = kubelet.NewCluster(ctx, cluster.Config)
	}
	if err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return r, nil
}

func issueMetricsCertificate(dir string) (*http.Client, error) {
	cert, key, err := certutil.GenerateSelfSignedCertKey(kubelet.Address, nil, nil)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "tls.crt"), cert, 0o600), os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)); err != nil {
		return nil, err
	}
	return rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: cert}})
}

func (r *rig) stop() error {
	r.kubelets.Stop()
	return r.cluster.Stop()
}

// node is a simulated node with an exporter on it.
type node struct {
	rig      *rig
	kubelet  *kubelet.Kubelet
	server   *kubelet.Server
	attached *kubelet.Node
	exporter *testenv.Process
	metrics  string
}

func (r *rig) addNode(ctx context.Context, config kubelet.Config) (*node, error) {
	k, err := kubelet.New(config)
	if err != nil {
		return nil, err
	}
	n := &node{rig: r, kubelet: k}
	if n.server, err = k.Serve(nil); err == nil {
		n.attached, err = r.kubelets.Add(ctx, k, kubelet.NodeOptions{Server: n.server, NoHeartbeat: true})
	}
	if err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

func (n *node) close() {
	if n.exporter != nil {
		n.exporter.Kill()
	}
	if n.attached != nil {
		n.attached.Stop()
	}
	if n.server != nil {
		n.server.Close()
	}
	n.kubelet.Close()
}

// startExporter runs an exporter with the flags that its own operator gives it by default, and waits for its topology.
func (n *node) startExporter(ctx context.Context, who *contender, api *rest.Config, extraArgs ...string) error {
	name, cluster := n.kubelet.Name(), n.rig.cluster
	own := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "exporter-" + name},
		Spec:       corev1.PodSpec{NodeName: name, Containers: []corev1.Container{{Name: "exporter", Image: "localhost/exporter"}}},
	}
	kubeconfig, kubeconfigErr := cluster.WriteKubeconfig(api, "")
	address, addressErr := testenv.FreeAddress()
	host, port, splitErr := net.SplitHostPort(address)
	if err := errors.Join(kubeconfigErr, addressErr, splitErr, cluster.Client.Create(ctx, own)); err != nil {
		return err
	}
	n.metrics = "https://" + address + "/metrics"
	args := []string{
		"--kubeconfig=" + kubeconfig, "--sysfs=" + n.server.Sysfs, "--podresources-socket=" + n.server.Socket(), "--sleep-interval=10s", "-v=2",
		"--metrics-mode=httptls", "--metrics-ip=" + host, "--metrics-port=" + port, "--metrics-certs-dir=" + cluster.Dir,
	}
	if who.stock {
		args = append(args, "--refresh-node-resources", "--add-nrt-owner=false", "--topology-manager-policy=single-numa-node", "--topology-manager-scope=container")
	} else {
		args = append(args, "--kubelet-ca-file="+n.server.CAFile)
	}
	var err error
	n.exporter, err = cluster.StartProcess(testenv.Command{
		Path: who.path,
		Args: slices.Concat(args, extraArgs),
		Env:  []string{"NODE_NAME=" + name, "REFERENCE_NAMESPACE=" + own.Namespace, "REFERENCE_POD_NAME=" + own.Name},
	})
	if err != nil {
		return err
	}
	return n.await(ctx, "its topology", func(ctx context.Context) error {
		return cluster.Client.Get(ctx, client.ObjectKey{Name: name}, &nrtv1alpha2.NodeResourceTopology{})
	})
}

func (n *node) await(ctx context.Context, what string, check func(context.Context) error) error {
	if err := testenv.Await(ctx, what, check); err != nil {
		return fmt.Errorf("node %s: %w\n%s", n.kubelet.Name(), err, n.exporter.Tail())
	}
	return nil
}

func (n *node) createPod(ctx context.Context, index int, cpus int64) error {
	pod := kubelet.PinnedPod(fmt.Sprintf("%s-%d", n.kubelet.Name(), index), cpus, 256*kubelet.MiB)
	pod.Spec.NodeName = n.kubelet.Name()
	return n.rig.cluster.Client.Create(ctx, pod)
}

// resident scrapes the metrics first, as Prometheus would have, and returns the exporter's resident memory.
func (n *node) resident(ctx context.Context) (uint64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, n.metrics, nil)
	if err != nil {
		return 0, err
	}
	response, err := n.rig.scraper.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		return 0, errors.Join(fmt.Errorf("scraping %s: %s", n.metrics, response.Status), err)
	}
	usage, err := n.exporter.Usage()
	return usage.Resident, err
}

func usedCPUs(nrt *nrtv1alpha2.NodeResourceTopology) (int64, error) {
	decoded, err := topology.Decode(nrt)
	if err != nil {
		return 0, err
	}
	var used int64
	for _, zone := range decoded.Zones {
		cpus := zone.Resources[topology.ResourceCPU]
		used += cpus.Allocatable - cpus.Available
	}
	return used, nil
}
