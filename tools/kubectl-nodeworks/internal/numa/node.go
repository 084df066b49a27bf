package numa

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
)

// Node is one node. It is not safe for concurrent use.
type Node struct {
	Name string
	// Object is nil if Nodes could not be read.
	Object *corev1.Node
	Ledger *ledger.Ledger
	Trust  ledger.Trust

	topology *nrtv1alpha2.NodeResourceTopology
	tenants
	leases ledger.Leases
}

func (c *Cluster) assemble(read *objects, names []string) {
	nodes := map[string]*Node{}
	add := func(name string, object *corev1.Node) {
		if len(names) == 0 || slices.Contains(names, name) {
			nodes[name] = &Node{Name: name, Object: object, leases: ledger.Leases{}}
		}
	}
	for i := range read.nodes.Items {
		add(read.nodes.Items[i].Name, &read.nodes.Items[i])
	}
	for i := range read.topologies.Items {
		report := &read.topologies.Items[i]
		if c.Gaps.Has(Nodes) {
			add(report.Name, nil)
		}
		if n := nodes[report.Name]; n != nil {
			n.topology = report
		}
	}
	for name, bound := range read.pods {
		if n := nodes[name]; n != nil {
			n.tenants = *bound
		}
	}
	for i := range read.leases.Items {
		if lease := &read.leases.Items[i]; nodes[lease.Name] != nil {
			nodes[lease.Name].leases[lease.Namespace] = lease
		}
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		c.Nodes = append(c.Nodes, nodes[name])
	}
	now := time.Now()
	c.EachNode(func(_ int, n *Node) {
		n.Ledger = ledger.Snapshot(n.topology, n.Object, n.pods, now)
		if c.Gaps.Has(Leases) {
			n.Trust = n.Ledger.TrustIfLive()
		} else {
			n.Trust = n.Ledger.Trust(n.leases, now)
		}
	})
}

// EachNode visits the nodes on all processors, and returns when that is done.
func (c *Cluster) EachNode(visit func(index int, n *Node)) {
	workers := runtime.GOMAXPROCS(0)
	var visiting sync.WaitGroup
	for first := range workers {
		visiting.Go(func() {
			for i := first; i < len(c.Nodes); i += workers {
				visit(i, c.Nodes[i])
			}
		})
	}
	visiting.Wait()
}

// Unrequested returns the node's allocatable totals less what its pods request. Object must be set.
func (n *Node) Unrequested() corev1.ResourceList {
	left := n.Object.Status.Allocatable.DeepCopy()
	take := func(name corev1.ResourceName, amount resource.Quantity) {
		if rest, offered := left[name]; offered {
			if rest.Sub(amount); rest.Sign() < 0 {
				rest.Set(0)
			}
			left[name] = rest
		}
	}
	take(corev1.ResourcePods, *resource.NewQuantity(int64(len(n.pods)), resource.DecimalSI))
	for name, amount := range n.requested {
		take(name, amount)
	}
	return left
}
