package numaoperator

import (
	"context"
	"errors"
	"fmt"
	"strings"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/openshift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
)

const namespace = "numa"

func (s shape) poolNames() []string {
	names := make([]string, s.pools)
	for i := range names {
		names[i] = fmt.Sprint("pool-", i)
	}
	return names
}

// startCluster returns an OpenShift 4.20 whose nodes, topologies and rendered MachineConfigs have about their real sizes.
func startCluster(ctx context.Context, size shape) (*testenv.Cluster, error) {
	files, err := openshift.CRDs(ctx)
	if err != nil {
		return nil, err
	}
	cluster, err := testenv.Start(testenv.Options{
		AddToScheme: runtime.NewSchemeBuilder(numav1.AddToScheme, nrtv1alpha2.AddToScheme, configv1.Install, mcfgv1.Install),
		CRDFiles:    append(files, testenv.RepoFile("operators/numaresources/pkg/rte/noderesourcetopologies.yaml")),
	})
	if err != nil {
		return nil, err
	}
	if err := populate(ctx, cluster, size); err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return cluster, nil
}

func populate(ctx context.Context, cluster *testenv.Cluster, size shape) error {
	machine, err := kubelet.New(kubelet.TwoZones("model"))
	if err != nil {
		return err
	}
	defer machine.Close()
	published := machine.Topology()

	pools := size.poolNames()
	objects := []client.Object{&corev1.Namespace{Name: namespace}, mco.NewNode("control", "control-plane")}
	for _, pool := range pools {
		objects = append(objects, mco.NewPool(pool))
		for i := range 5 {
			rendered := &mcfgv1.MachineConfig{Name: fmt.Sprintf("rendered-%s-%d", pool, i)}
			rendered.Spec.Config.Raw = fmt.Appendf(nil, `{"files": %q}`, strings.Repeat("x", 150<<10))
			objects = append(objects, rendered)
		}
	}
	for i := range size.nodes {
		node := mco.NewNode(fmt.Sprint("node-", i), pools[i%len(pools)])
		for image := range 50 { // as many as a kubelet reports
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("example.com/release/payload@sha256:%064d", image)}})
		}
		zones := published.DeepCopy()
		zones.Name = node.Name
		objects = append(objects, node, zones)
	}
	return errors.Join(
		parallel.Each(ctx, 0, len(objects), func(ctx context.Context, i int) error { return cluster.Client.Create(ctx, objects[i]) }),
		openshift.Describe(ctx, cluster.Client, "4.20.0", configv1.HighlyAvailableTopologyMode),
		cluster.Install(ctx, "manifests/numaresources/crds"))
}
