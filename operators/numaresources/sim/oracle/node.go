package oracle

import (
	"fmt"
	"slices"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
)

// A node is a kubelet, with the ledgers that schedulers keep of it.
type node struct {
	*generator
	seed    uint64
	kubelet *kubelet.Kubelet
	object  corev1.Node
	now     time.Time

	bound, running  []*corev1.Pod
	latest          report
	watching, stock *ledger.Ledger
}

// A report is one scan, with and without the extra attributes.
type report struct {
	ours, stock *nrtv1alpha2.NodeResourceTopology
}

func newNode(seed uint64, mode Mode) (*node, error) {
	n := &node{generator: newGenerator(seed, mode), seed: seed, now: time.Unix(1e9, 0)}
	var err error
	if n.kubelet, err = kubelet.New(n.config); err != nil {
		return nil, fmt.Errorf("machine %d: %w", seed, err)
	}
	n.object.Status.Capacity, n.object.Status.Allocatable = n.kubelet.Totals()
	n.object.Status.NodeInfo.KubeletVersion = kubelet.Version
	n.watching, n.stock = ledger.New(ledger.DefaultLag), ledger.New(ledger.DefaultLag)
	n.tell(func(l *ledger.Ledger) { l.SetStatus(&n.object.Status) })
	n.deliver(n.scan())
	return n, nil
}

// life is how many pods to try on the machine. The kubelet takes some 50 ms for each on the largest.
func (n *node) life() int {
	policy := n.config.Settings.TopologyManagerPolicy
	if len(n.config.Machine.Zones) > 6 && (policy == topology.PolicyRestricted || policy == topology.PolicyBestEffort) {
		return 15
	}
	return 60
}

func (n *node) tell(news func(*ledger.Ledger)) {
	news(n.watching)
	news(n.stock)
}

func (n *node) restarted() *ledger.Ledger {
	return ledger.Snapshot(n.latest.ours, &n.object, n.bound, n.now)
}

// predict gives the scheduler's answer. The model knows nothing of a device that no zone lists,
// so for that alone this adds the check of the node's total that NodeResourcesFit makes beside it.
func (n *node) predict(model *admission.Node, pod *corev1.Pod, asks *admission.Pod) admission.Prediction {
	listed := slices.ContainsFunc(n.config.Machine.Devices, func(d kubelet.Device) bool { return d.Zones != 0 && !d.Unhealthy })
	if wanted := devicesOf(pod); wanted > 0 && !listed {
		total := n.object.Status.Allocatable[device]
		if wanted+devicesOf(n.bound...) > total.Value() {
			return admission.Prediction{Verdict: admission.Refused}
		}
	}
	return model.Predict(asks)
}

func devicesOf(pods ...*corev1.Pod) (count int64) {
	for _, pod := range pods {
		requested := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})[device]
		count += requested.Value()
	}
	return count
}

func (n *node) update(pod *corev1.Pod) { n.tell(func(l *ledger.Ledger) { l.SetPod(pod) }) }

func (n *node) bind(pod *corev1.Pod) {
	n.bound = append(n.bound, pod)
	n.update(pod)
}

func (n *node) admit(pod *corev1.Pod) kubelet.Result {
	result := n.kubelet.Allocate(pod)
	if result.Admitted {
		pod.Status.StartTime = new(metav1.NewTime(n.now))
		n.update(pod)
	} else {
		n.remove(pod)
	}
	return result
}

func (n *node) start(pod *corev1.Pod) {
	n.kubelet.Start(pod.UID)
	pod.Status.Phase = corev1.PodRunning
	n.running = append(n.running, pod)
	n.update(pod)
}

func (n *node) terminate(pod *corev1.Pod) {
	pod.DeletionTimestamp = new(metav1.NewTime(n.now))
	n.update(pod)
}

func (n *node) remove(pod *corev1.Pod) {
	n.kubelet.Remove(pod.UID)
	isPod := func(other *corev1.Pod) bool { return other == pod }
	n.bound, n.running = slices.DeleteFunc(n.bound, isPod), slices.DeleteFunc(n.running, isPod)
	n.tell(func(l *ledger.Ledger) { l.RemovePod(pod.UID, n.now) })
}

// scan also lets the exporter's lag pass, so that what it writes is up to date by the clock as well.
func (n *node) scan() report {
	n.now = n.now.Add(ledger.DefaultLag)
	r := report{ours: n.kubelet.Topology()}
	r.stock = AsStock(r.ours)
	r.stock.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(n.now))}}
	return r
}

func (n *node) deliver(r report) {
	n.latest = r
	n.watching.SetTopology(r.ours, n.now)
	n.stock.SetTopology(r.stock, n.now)
	n.tell(func(l *ledger.Ledger) { l.Advance(n.now) })
}

func (n *node) describe(pod *corev1.Pod, problem string) string {
	return fmt.Sprintf("machine %d, %s (%s): %s", n.seed, pod.Name, admission.NewPod(pod).Shape().Value(), problem)
}

// AsStock turns a report of our exporter into what the stock one would write.
func AsStock(nrt *nrtv1alpha2.NodeResourceTopology) *nrtv1alpha2.NodeResourceTopology {
	node, err := topology.Decode(nrt)
	utilruntime.Must(err)
	node.Extended = false
	for _, zone := range node.Zones {
		for name, amounts := range zone.Resources {
			if !topology.IsMemory(name) {
				continue
			}
			// It subtracts memory that spans zones from each in full.
			amounts.Available = amounts.Allocatable
			for _, pod := range node.Pods {
				for _, c := range pod.Containers {
					if c.MemoryZones.Has(zone.ID) && !pod.Excluded {
						amounts.Available = max(0, amounts.Available-c.Memory[name])
					}
				}
			}
			zone.Resources[name] = amounts
		}
	}
	return node.Encode()
}

// suitsStock reports whether the machine meets what the model assumes of a report without the extra attributes.
func (n *node) suitsStock() bool {
	return !n.config.Settings.CPUManagerPolicyOptions.Enabled(topology.OptionAlignBySocket) &&
		!slices.ContainsFunc(n.config.Machine.Devices, func(d kubelet.Device) bool { return d.Zones.Len() != 1 })
}

// miscounts returns a zone whose true room is outside the model's bounds, if there is one.
func (n *node) miscounts(model *admission.Node) string {
	truth := n.kubelet.Free()
	cpus := map[int]int64{}
	for _, cpu := range truth.CPUs {
		cpus[n.zoneOf(cpu)]++
	}
	for _, room := range model.Rooms() {
		free, known := truth.Memory[room.Zone][room.Resource]
		if room.Resource == corev1.ResourceCPU {
			free, known = cpus[room.Zone], true
		}
		if known && (free < room.Free.Min || free > room.Free.Max) {
			return fmt.Sprintf("zone %d has %d %s free, not %v", room.Zone, free, room.Resource, room.Free)
		}
	}
	return ""
}

// brokeGroup reports whether the kubelet pinned a new pod's container to one zone of memory that others hold across several.
func (n *node) brokeGroup(result kubelet.Result) bool {
	before, err := topology.Decode(n.latest.ours)
	utilruntime.Must(err)
	var grouped topology.ZoneSet
	for _, pod := range before.Pods {
		for _, c := range pod.Containers {
			if c.MemoryZones.Len() > 1 {
				grouped |= c.MemoryZones
			}
		}
	}
	for _, c := range result.Containers {
		if c.MemoryZones.Len() > 1 {
			grouped |= c.MemoryZones
		} else if c.MemoryZones&grouped != 0 {
			return true
		}
	}
	return false
}

func (n *node) zoneOf(cpu int) int {
	for {
		for id, zone := range n.config.Machine.Zones {
			if cpu -= zone.Cores; cpu < 0 {
				return id
			}
		}
	}
}
