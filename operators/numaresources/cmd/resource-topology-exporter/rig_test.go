package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

const (
	exporterNamespace = "exporters"
	topologies        = "noderesourcetopologies"
	// often makes scans follow each other as fast as the exporter allows.
	often = "--sleep-interval=20ms"
)

var (
	cluster  *testenv.Cluster
	kubelets *kubelet.Cluster
	// identity is the ServiceAccount that the operator gives the exporters.
	identity *rest.Config
)

func TestMain(m *testing.M) {
	crd, err := rte.TopologyCRD()
	utilruntime.Must(err)
	manifests, err := rte.NewManifests(platform.Kubernetes, exporterNamespace)
	utilruntime.Must(err)
	options := testenv.Options{AddToScheme: runtime.NewSchemeBuilder(nrtv1alpha2.AddToScheme), CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}}
	testenv.Main(m, options, func(started *testenv.Cluster) error {
		ctx := context.Background()
		cluster = started
		namespace := &corev1.Namespace{Name: exporterNamespace}
		for _, object := range append([]client.Object{namespace}, manifests.AccessObjects()...) {
			if err := cluster.Client.Create(ctx, object); err != nil {
				return err
			}
		}
		if identity, err = cluster.ServiceAccountConfig(ctx, exporterNamespace, manifests.ServiceAccount.Name); err != nil {
			return err
		}
		kubelets, err = kubelet.NewCluster(ctx, cluster.Config)
		return err
	})
}

// A rig is one simulated node. The node, the namespace of its pods and its exporter's pod share a name.
type rig struct {
	*WithT
	t          *testing.T
	name       string
	kubelet    *kubelet.Kubelet
	server     *kubelet.Server
	node       *kubelet.Node
	proxy      *faultproxy.Proxy
	configFile string
}

// newRig adds a node like kubelet.TwoZones, after the edits.
func newRig(t *testing.T, edits ...func(*kubelet.Config)) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{WithT: NewWithT(t), t: t, name: cluster.NewNamespace(t), configFile: filepath.Join(t.TempDir(), "config.yaml")}
	r.kubelet = r.newKubelet(edits...)
	var err error
	r.server, err = r.kubelet.Serve(kubelets.Authorizer())
	r.must(err)
	t.Cleanup(r.server.Close)
	r.node, err = kubelets.Add(t.Context(), r.kubelet, kubelet.NodeOptions{Server: r.server, NoHeartbeat: true})
	r.must(err)
	t.Cleanup(r.node.Stop)
	r.proxy, err = faultproxy.Start(identity)
	r.must(err)
	t.Cleanup(func() {
		r.proxy.Close()
		r.Expect(r.proxy.Requests(faultproxy.Forbidden)).To(BeEmpty())
	})
	r.must(cluster.Client.Create(t.Context(), &corev1.Pod{
		Namespace: exporterNamespace, Name: r.name,
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: rte.ContainerName, Image: "localhost/exporter"}}},
	}))
	return r
}

func (r *rig) must(err error) { r.ExpectWithOffset(1, err).NotTo(HaveOccurred()) }

func (r *rig) newKubelet(edits ...func(*kubelet.Config)) *kubelet.Kubelet {
	config := kubelet.TwoZones(r.name)
	for _, edit := range edits {
		edit(&config)
	}
	k, err := kubelet.New(config)
	r.must(err)
	r.t.Cleanup(k.Close)
	return k
}

// launch starts the built binary, with no timer unless args give one. Later flags override earlier ones.
func (r *rig) launch(args ...string) *testenv.Process {
	config := r.proxy.Config()
	config.BearerToken = identity.BearerToken // The proxy needs none, but the kubelet does.
	kubeconfig, err := cluster.WriteKubeconfig(config, "")
	r.must(err)
	return cluster.StartForTest(r.t, testenv.Command{
		Path: testenv.Binary("resource-topology-exporter"),
		Args: slices.Concat(r.server.ExporterArgs(), []string{"--kubeconfig=" + kubeconfig, "--config=" + r.configFile, "--sleep-interval=0"}, args),
		Env:  []string{"REFERENCE_NAMESPACE=" + exporterNamespace, "REFERENCE_POD_NAME=" + r.name},
	})
}

// start returns once the exporter has published and said that it is ready.
func (r *rig) start(args ...string) *testenv.Process {
	process := r.launch(args...)
	r.Eventually(r.gates).Should(ConsistOf(HaveField("Status", corev1.ConditionTrue), HaveField("Status", corev1.ConditionTrue)))
	return process
}

// awaitScans returns once the exporter has begun n more scans.
func (r *rig) awaitScans(n int64) {
	r.Eventually(r.server.Lists).Should(BeNumerically(">=", r.server.Lists()+n))
}

func (r *rig) writeConfig(content string) {
	r.must(os.WriteFile(r.configFile+".new", []byte(content), 0o600))
	r.must(os.Rename(r.configFile+".new", r.configFile))
}

func (r *rig) pod(name string, cpus, memory int64) *corev1.Pod {
	pod := kubelet.PinnedPod(name, cpus, memory)
	pod.Namespace, pod.Spec.NodeName = r.name, r.name
	r.must(cluster.Client.Create(r.t.Context(), pod))
	return pod
}

func (r *rig) stored() (*nrtv1alpha2.NodeResourceTopology, error) {
	nrt := &nrtv1alpha2.NodeResourceTopology{}
	return nrt, cluster.Client.Get(r.t.Context(), client.ObjectKey{Name: r.name}, nrt)
}

func (r *rig) published() (*topology.Node, error) {
	nrt, err := r.stored()
	if err != nil {
		return nil, err
	}
	return topology.Decode(nrt)
}

// awaitFree waits until each zone has that much of a resource available.
func (r *rig) awaitFree(resource topology.ResourceName, want ...int64) {
	r.EventuallyWithOffset(1, func() ([]int64, error) {
		node, err := r.published()
		if err != nil {
			return nil, err
		}
		var free []int64
		for _, zone := range node.Zones {
			free = append(free, zone.Resources[resource].Available)
		}
		return free, nil
	}).Should(Equal(want), "free %s", resource)
}

func (r *rig) gates() ([]corev1.PodCondition, error) {
	var own corev1.Pod
	err := cluster.Client.Get(r.t.Context(), client.ObjectKey{Namespace: exporterNamespace, Name: r.name}, &own)
	return own.Status.Conditions, err
}

func (r *rig) lease() (*coordinationv1.Lease, error) {
	lease := &coordinationv1.Lease{}
	return lease, cluster.Client.Get(r.t.Context(), client.ObjectKey{Namespace: exporterNamespace, Name: r.name}, lease)
}

// devices returns one device for each zone given.
func devices(resource corev1.ResourceName, zones ...int) []kubelet.Device {
	var all []kubelet.Device
	for i, zone := range zones {
		all = append(all, kubelet.Device{Resource: resource, ID: fmt.Sprint(i), Zones: topology.NewZoneSet(zone)})
	}
	return all
}
