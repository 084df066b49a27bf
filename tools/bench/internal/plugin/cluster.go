package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
)

const waitingPod = "waiting"

func nodeName(index int) string { return fmt.Sprint("worker-", index) }

func startCluster(ctx context.Context) (*testenv.Cluster, error) {
	cluster, err := testenv.Start(testenv.Options{AddToScheme: runtime.NewSchemeBuilder(nrtv1alpha2.AddToScheme, numav1.AddToScheme)})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(cluster.Install(ctx, "manifests/numaresources/crds"),
		cluster.InstallCRDs(testenv.RepoFile("operators/numaresources/pkg/rte/noderesourcetopologies.yaml"))); err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return cluster, nil
}

// populate leaves the objects of running nodes, and nothing that runs beside the commands to be timed.
func populate(ctx context.Context, cluster *testenv.Cluster, nodes int, realPods bool) error {
	return errors.Join(
		cluster.Client.Create(ctx, kubelet.PinnedPod(waitingPod, 10, kubelet.GiB)),
		parallel.Each(ctx, 0, nodes, func(ctx context.Context, i int) error { return addNode(ctx, cluster.Client, i, realPods) }),
		addUnreadyExporters(ctx, cluster.Client, nodes),
	)
}

func addNode(ctx context.Context, c client.Client, index int, realPods bool) error {
	k, err := kubelet.New(kubelet.TwoZones(nodeName(index)))
	if err != nil {
		return err
	}
	defer k.Close()
	node := &corev1.Node{Name: k.Name()}
	node.Status.Capacity, node.Status.Allocatable = k.Totals()
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	if err := c.Create(ctx, node); err != nil {
		return err
	}
	node.Spec.Taints = nil // the API server's not-ready taint, which no controller removes here
	if err := c.Update(ctx, node); err != nil {
		return err
	}
	for i := range podsEach {
		pod := kubelet.PinnedPod(fmt.Sprint(k.Name(), "-", i), int64(1+(index+i)%7), kubelet.GiB)
		pod.Spec.NodeName = k.Name()
		if i > index%3 {
			pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m")}}
		}
		if realPods {
			err = createReal(ctx, c, pod)
		} else {
			err = c.Create(ctx, pod)
		}
		if err != nil {
			return err
		}
		if result := k.Admit(pod); !result.Admitted {
			return fmt.Errorf("the kubelet refused %s: %s", pod.Name, result.Message)
		}
	}
	return publish(ctx, c, k)
}

// publish writes the topology and the Lease, as an exporter does.
func publish(ctx context.Context, c client.Client, k *kubelet.Kubelet) error {
	content, err := topology.Decode(k.Topology())
	if err != nil {
		return err
	}
	content.LeaseNamespace = metav1.NamespaceDefault
	return errors.Join(c.Create(ctx, content.Encode()), c.Create(ctx, &coordinationv1.Lease{
		Namespace: content.LeaseNamespace, Name: k.Name(), Labels: map[string]string{topology.LeaseLabel: "true"},
		Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(time.Hour.Seconds()))},
	}))
}
