// Package numarig runs real exporters, ours or the stock one, on simulated nodes.
package numarig

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Exporter is a build of the exporter.
type Exporter struct {
	Path  string
	Stock bool
}

// OurExporter returns the one that make build leaves.
func OurExporter() Exporter { return Exporter{Path: testenv.Binary("resource-topology-exporter")} }

// StockExporterFlag adds the flag that gives the path of the stock exporter. Several suites share it.
func StockExporterFlag(flags *flag.FlagSet) *string {
	return flags.String("stock-exporter", "", "Path of the stock resource-topology-exporter, to measure beside ours.")
}

// Rig is a cluster that serves NodeResourceTopologies.
type Rig struct {
	Cluster  *testenv.Cluster
	kubelets *kubelet.Cluster
	// scraper trusts the certificate in the cluster's directory, with which exporters serve metrics.
	scraper *http.Client

	mutex sync.Mutex
	nodes []*Node
}

// Start returns a rig with no nodes. The caller must Stop it.
func Start(ctx context.Context) (*Rig, error) {
	crd, err := testenv.ModuleFile(ctx, "github.com/k8stopologyawareschedwg/noderesourcetopology-api", "manifests/crd.yaml")
	if err != nil {
		return nil, err
	}
	cluster, err := testenv.Start(testenv.Options{CRDFiles: []string{crd}, AddToScheme: runtime.NewSchemeBuilder(nrtv1alpha2.AddToScheme)})
	if err != nil {
		return nil, err
	}
	r := &Rig{Cluster: cluster}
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
	return rest.HTTPClientFor(&rest.Config{CAData: cert})
}

// Stop ends the cluster and every node.
func (r *Rig) Stop() error {
	r.kubelets.Stop()
	for _, n := range r.nodes {
		n.Close()
	}
	return r.Cluster.Stop()
}

// Node is a simulated node.
type Node struct {
	rig      *Rig
	Kubelet  *kubelet.Kubelet
	Server   *kubelet.Server
	attached *kubelet.Node
	Exporter *testenv.Process
	metrics  string
}

// AddNode adds a node that an exporter can read. With publish it needs none: it writes its own topology.
func (r *Rig) AddNode(ctx context.Context, config kubelet.Config, publish bool) (*Node, error) {
	k, err := kubelet.New(config)
	if err != nil {
		return nil, err
	}
	n := &Node{rig: r, Kubelet: k}
	r.mutex.Lock()
	r.nodes = append(r.nodes, n)
	r.mutex.Unlock()
	if !publish {
		if n.Server, err = k.Serve(nil); err != nil {
			return nil, err
		}
	}
	n.attached, err = r.kubelets.Add(ctx, k, kubelet.NodeOptions{Server: n.Server, Publish: publish, NoHeartbeat: true})
	return n, err
}

// Close ends the node and its exporter. It may be called twice.
func (n *Node) Close() {
	if n.Exporter != nil {
		_ = n.Exporter.Stop() // the figures stand however it ends
	}
	if n.attached != nil {
		n.attached.Stop()
	}
	if n.Server != nil {
		n.Server.Close()
	}
	n.Kubelet.Close()
}

// StartExporter runs an exporter with the flags that its own operator gives it by default, and waits for its topology.
func (n *Node) StartExporter(ctx context.Context, who Exporter, api *rest.Config, extraArgs ...string) error {
	name, cluster := n.Kubelet.Name(), n.rig.Cluster
	own := &corev1.Pod{
		Namespace: metav1.NamespaceDefault, Name: "exporter-" + name,
		Spec: corev1.PodSpec{NodeName: name, Containers: []corev1.Container{{Name: "exporter", Image: "localhost/exporter"}}},
	}
	kubeconfig, kubeconfigErr := cluster.WriteKubeconfig(api, "")
	address, addressErr := testenv.FreeAddress()
	host, port, splitErr := net.SplitHostPort(address)
	if err := errors.Join(kubeconfigErr, addressErr, splitErr, cluster.Client.Create(ctx, own)); err != nil {
		return err
	}
	n.metrics = "https://" + address + "/metrics"
	args := []string{
		"--kubeconfig=" + kubeconfig, "--sysfs=" + n.Server.Sysfs, "--podresources-socket=" + n.Server.Socket(), "--sleep-interval=10s", "-v=2",
		"--metrics-mode=httptls", "--metrics-ip=" + host, "--metrics-port=" + port, "--metrics-certs-dir=" + cluster.Dir,
	}
	if who.Stock {
		args = append(args, "--refresh-node-resources", "--add-nrt-owner=false", "--topology-manager-policy=single-numa-node", "--topology-manager-scope=container")
	} else {
		args = append(args, "--kubelet-ca-file="+n.Server.CAFile)
	}
	var err error
	n.Exporter, err = cluster.StartProcess(testenv.Command{
		Path: who.Path,
		Args: slices.Concat(args, extraArgs),
		Env:  []string{"NODE_NAME=" + name, "REFERENCE_NAMESPACE=" + own.Namespace, "REFERENCE_POD_NAME=" + own.Name},
	})
	if err != nil {
		return err
	}
	return n.Await(ctx, "its topology", func(ctx context.Context) error {
		return cluster.Client.Get(ctx, client.ObjectKey{Name: name}, &nrtv1alpha2.NodeResourceTopology{})
	})
}

// Await is testenv.Await, with the exporter's log in its error.
func (n *Node) Await(ctx context.Context, what string, check func(context.Context) error) error {
	if err := testenv.Await(ctx, what, check); err != nil {
		return fmt.Errorf("node %s: %w\n%s", n.Kubelet.Name(), err, n.Exporter.Tail())
	}
	return nil
}

// Resident scrapes the metrics first, as Prometheus would have, and returns the exporter's resident memory.
func (n *Node) Resident(ctx context.Context) (uint64, error) {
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
	usage, err := n.Exporter.Usage()
	return usage.Resident, err
}
