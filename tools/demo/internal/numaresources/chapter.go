// Package numaresources is the demo's chapter on the NUMA resources operator, its exporters and its scheduler.
package numaresources

import (
	"context"
	"errors"
	"fmt"
	"slices"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/fleet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/stage"
)

const (
	namespace = "nodeworks-numaresources"
	// pool keeps the exporters off the nodes of other chapters.
	pool       = "numa"
	pinnedCPUs = 6
)

var nodeNames = []string{"numa-1", "numa-2"}

// Chapter shows an exporter following a pinned pod, then one workload under two schedulers.
var Chapter = stage.Chapter{
	Name:        "numaresources",
	Title:       "NUMA resources: what each zone has free, and a scheduler that knows it",
	AddToScheme: runtime.NewSchemeBuilder(numav1.AddToScheme, nrtv1alpha2.AddToScheme),
	Run: func(ctx context.Context, s *stage.Stage) error {
		for _, step := range []func(context.Context, *stage.Stage) error{addNodes, install, startExporters, followPod, compareSchedulers} {
			if err := step(ctx, s); err != nil {
				return err
			}
		}
		return nil
	},
}

func addNodes(ctx context.Context, s *stage.Stage) error {
	s.Step("Add two simulated nodes. Each has two NUMA zones and admits pods with the kubelet's own managers.")
	nodes, err := fleet.Start(ctx, s.Cluster, nil)
	if err != nil {
		return err
	}
	s.Defer(func() error { nodes.Close(); return nil })
	for _, name := range nodeNames {
		if err := nodes.Add(ctx, kubelet.TwoZones(name), map[string]string{mcp.NodeRolePrefix + pool: ""}); err != nil {
			return err
		}
	}
	return s.Show(ctx, "get", "nodes", "--selector="+mcp.NodeRolePrefix+pool)
}

func install(ctx context.Context, s *stage.Stage) error {
	s.Step("Install the operator from manifests/numaresources. Its pod runs as a local process, under its own RBAC.")
	if err := errors.Join(s.Install(ctx, "manifests/numaresources/crds"), s.Install(ctx, "manifests/numaresources/namespace"),
		s.Install(ctx, "manifests/numaresources")); err != nil {
		return err
	}
	return s.Check(ctx, "the operator is ready", func(ctx context.Context) error {
		var operator appsv1.Deployment
		if err := s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "numaresources-operator"}, &operator); err != nil {
			return err
		}
		if operator.Status.ReadyReplicas == 0 {
			return errors.New("no replica is ready")
		}
		return nil
	})
}

func startExporters(ctx context.Context, s *stage.Stage) error {
	s.Step("Create a NUMAResourcesOperator for the pool %q. The real exporter starts on each node, from the DaemonSet that the operator writes.", pool)
	instance := &numav1.NUMAResourcesOperator{
		Name: numav1.OperatorName,
		Spec: numav1.NUMAResourcesOperatorSpec{NodeGroups: []numav1.NodeGroup{{PoolName: new(pool)}}},
	}
	if err := s.Client.Create(ctx, instance); err != nil {
		return err
	}
	if err := awaitConditions(ctx, s, "it is Available, and every node has a usable topology",
		instance, &instance.Status.Conditions, numav1.ConditionAvailable, numav1.ConditionNodeTopologyUsable); err != nil {
		return err
	}
	return errors.Join(s.Show(ctx, "get", "numaresop"), s.Show(ctx, "get", "daemonsets", "--namespace="+namespace),
		s.ShowPlugin(ctx, 0, append([]string{"topology"}, nodeNames...)))
}

// awaitConditions reads object, of which conditions is a field, until those kinds are true.
func awaitConditions(ctx context.Context, s *stage.Stage, claim string, object client.Object, conditions *[]metav1.Condition, kinds ...string) error {
	return s.Check(ctx, claim, func(ctx context.Context) error {
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		for _, kind := range kinds {
			if !meta.IsStatusConditionTrue(*conditions, kind) {
				return fmt.Errorf("%s is not true: %v", kind, *conditions)
			}
		}
		return nil
	})
}

func followPod(ctx context.Context, s *stage.Stage) error {
	node := nodeNames[0]
	s.Step("Start a pod with %d pinned CPUs on %s.", pinnedCPUs, node)
	idle, err := freeCPUs(ctx, s, node)
	if err != nil {
		return err
	}
	pod := kubelet.PinnedPod("pinned", pinnedCPUs, kubelet.GiB)
	pod.Spec.NodeName = node
	if err := s.Client.Create(ctx, pod); err != nil {
		return err
	}
	// Both zones have room, and then the kubelet takes the first.
	if err := expectFree(ctx, s, node, "one zone gave all of them", []int64{idle[0] - pinnedCPUs, idle[1]}); err != nil {
		return err
	}
	if err := errors.Join(s.ShowPlugin(ctx, 0, []string{"topology", node}, fmt.Sprintf("%d of %d free", idle[0]-pinnedCPUs, idle[0])),
		s.ShowPlugin(ctx, 0, []string{"explain", "pod", pod.Name}, "app in node-0")); err != nil {
		return err
	}

	s.Step("Delete the pod.")
	if err := s.Client.Delete(ctx, pod); err != nil {
		return err
	}
	return expectFree(ctx, s, node, "the zone has them back", idle)
}

func expectFree(ctx context.Context, s *stage.Stage, node, claim string, want []int64) error {
	return s.Check(ctx, claim, func(ctx context.Context) error {
		free, err := freeCPUs(ctx, s, node)
		if err == nil && !slices.Equal(free, want) {
			return fmt.Errorf("the NodeResourceTopology has %v CPUs free by zone, not %v", free, want)
		}
		return err
	})
}

func freeCPUs(ctx context.Context, s *stage.Stage, node string) ([]int64, error) {
	var report nrtv1alpha2.NodeResourceTopology
	if err := s.Client.Get(ctx, client.ObjectKey{Name: node}, &report); err != nil {
		return nil, err
	}
	decoded, err := topology.Decode(&report)
	if err != nil {
		return nil, err
	}
	var free []int64
	for _, zone := range decoded.Zones {
		free = append(free, zone.Resources[topology.ResourceCPU].Available)
	}
	return free, nil
}
