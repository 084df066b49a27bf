package ledger_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// The reports here are well formed but need not add up, as from an exporter with a fault. The scheduler
// takes them in on goroutines that nothing recovers.
func FuzzAnyReport(f *testing.F) {
	for seed := range byte(100) {
		choices := make([]byte, 400)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(choices)
		f.Add(choices)
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		g, draw, now := NewWithT(t), chooser{bytes.NewReader(choices)}, time.Unix(1e9, 0)
		report := draw.report()
		book := ledger.Snapshot(report.Encode(), nil, []*corev1.Pod{draw.pod("a"), draw.pod("b")}, now)
		book.SetPod(draw.pod("c"))
		// The next report makes the ledger replay what it shows.
		report.Pods = append(report.Pods, draw.listing("c"))
		book.SetTopology(report.Encode(), now)
		book.Advance(now)

		model, pod := book.Model(book.TrustIfLive()), admission.NewPod(draw.pod("d"))
		answer := book.Answer(model, pod)
		g.Expect(answer.Fits()).To(Equal(answer.Verdict == admission.Admitted))
		if model == nil {
			g.Expect(book.Report()).Error().To(HaveOccurred())
			return
		}
		for _, room := range model.Rooms() {
			g.Expect(0 <= room.Free.Min && room.Free.Max <= room.Allocatable).To(BeTrue(), "%+v", room)
		}
		// The scheduler fails a pod whose score is out of range.
		g.Expect(model.Score(pod, func([]admission.Demand) int64 { return admission.MaxScore })).To(BeNumerically("~", 50, 50))
		model.Largest(admission.Size{CPUs: 64, Memory: 1 << 40})
	})
}

func TestHugePagesAreJudgedWhereMemoryIsHidden(t *testing.T) {
	report := topology.Node{Kubelet: topology.Kubelet{TopologyManagerPolicy: topology.PolicySingleNUMANode}, Zones: []topology.Zone{
		{Resources: map[topology.ResourceName]topology.Amounts{"hugepages-2Mi": {Capacity: 4 << 20, Allocatable: 4 << 20, Available: 4 << 20}}},
	}}
	book := ledger.Snapshot(report.Encode(), nil, nil, time.Unix(1e9, 0))
	for asked, fits := range map[string]bool{"4Mi": true, "6Mi": false} {
		pod := &corev1.Pod{Status: corev1.PodStatus{QOSClass: corev1.PodQOSGuaranteed}, Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"hugepages-2Mi": resource.MustParse(asked)}}},
		}}}
		NewWithT(t).Expect(book.Answer(book.Model(book.TrustIfLive()), admission.NewPod(pod)).Fits()).To(Equal(fits), asked)
	}
}

// A chooser takes one byte of the input for each choice, and 0 once that has run out.
type chooser struct{ *bytes.Reader }

func (c chooser) below(limit int) int {
	next, _ := c.ReadByte()
	return int(next) % limit
}

func oneOf[T any](c chooser, values ...T) T { return values[c.below(len(values))] }

func some[T any](c chooser, most int, one func() T) (list []T) {
	for range c.below(most + 1) {
		list = append(list, one())
	}
	return list
}

var anyResources = []topology.ResourceName{"cpu", "memory", "hugepages-2Mi", "example.com/vf"}

func (c chooser) amount() int64 { return oneOf[int64](c, 8, 4, 2, 1, 0, 3, 16, 1<<30) }

// oddAmount is rare, since it can make a whole report invalid.
func (c chooser) oddAmount() int64 {
	if c.below(128) == 127 {
		return oneOf[int64](c, -1, math.MaxInt64, math.MinInt64, topology.MaxAmount)
	}
	return c.amount()
}

func (c chooser) zones() topology.ZoneSet {
	return oneOf[topology.ZoneSet](c, 1, 2, 3, 0, 1, 2, 6, 1<<63)
}

func (c chooser) cpus() topology.CPUSet {
	return oneOf(c, topology.CPUSet{0, 1}, topology.CPUSet{2, 3}, topology.CPUSet{4, 5}, topology.CPUSet{0, 1, 2, 3, 4, 5, 6, 7}, topology.CPUSet{7}, nil)
}

func (c chooser) report() *topology.Node {
	option := func(names ...string) topology.Options { return topology.Options{oneOf(c, names...): "true"} }
	node := &topology.Node{Extended: oneOf(c, true, true, false), Kubelet: topology.Kubelet{
		OptionsKnown:                 oneOf(c, true, false),
		TopologyManagerPolicy:        oneOf(c, topology.PolicyRestricted, topology.PolicyBestEffort, topology.PolicySingleNUMANode, topology.PolicyNone),
		TopologyManagerScope:         oneOf(c, topology.ScopeContainer, topology.ScopePod),
		TopologyManagerPolicyOptions: option("", topology.OptionPreferClosestNUMANodes),
		CPUManagerPolicyOptions:      option("", topology.OptionFullPCPUsOnly, topology.OptionAlignBySocket, topology.OptionDistributeCPUsAcrossNUMA),
	}}
	hidden := oneOf(c, "", oneOf(c, anyResources...))
	for _, id := range oneOf(c, []int{0, 1}, []int{0, 1, 2}, []int{0}, []int{0, 1, 2, 63}, []int{1, 2}) {
		zone := topology.Zone{ID: id, AllocatableCPUs: c.cpus(), Distances: map[int]int64{0: c.oddAmount()}, Resources: map[topology.ResourceName]topology.Amounts{}}
		zone.Sockets = some(c, 2, func() topology.Socket { return topology.Socket{ID: oneOf(c, 0, 1, -1), Cores: some(c, 3, c.cpus)} })
		for _, name := range anyResources {
			zone.Resources[name] = topology.Amounts{Capacity: c.amount(), Allocatable: c.oddAmount(), Available: c.amount()}
		}
		delete(zone.Resources, hidden)
		node.Zones = append(node.Zones, zone)
	}
	node.Devices = some(c, 3, func() topology.DevicePool {
		return topology.DevicePool{Resource: "example.com/vf", Zones: c.zones(), Allocatable: c.oddAmount(), Available: c.oddAmount()}
	})
	node.Pods = some(c, 2, func() topology.Pod { return c.listing(oneOf(c, "a", "b", "stranger")) })
	return node
}

func (c chooser) listing(name string) topology.Pod {
	return topology.Pod{Name: name, UID: oneOf(c, types.UID(name), ""), Containers: some(c, 2, func() topology.Container {
		return topology.Container{
			Name: oneOf(c, "0", "1", "2", ""), CPUs: c.cpus(), MemoryZones: c.zones() & 3,
			Memory: map[topology.ResourceName]int64{oneOf(c, "memory", oneOf(c, anyResources...)): c.oddAmount()},
			Devices: some(c, 2, func() topology.DeviceUse {
				return topology.DeviceUse{Resource: oneOf(c, "example.com/vf", oneOf(c, anyResources...)), Zones: c.zones(), Count: c.oddAmount()}
			}),
		}
	})}
}

func (c chooser) pod(name string) *corev1.Pod {
	pod := &corev1.Pod{Name: name, UID: types.UID(name), Status: corev1.PodStatus{QOSClass: corev1.PodQOSGuaranteed, StartTime: oneOf(c, nil, &metav1.Time{Time: time.Unix(1, 0)})}}
	for i := range oneOf(c, 1, 2, 3) {
		container := corev1.Container{Name: fmt.Sprint(i), Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{}}}
		for _, name := range anyResources[:oneOf(c, 2, 3, 4)] {
			container.Resources.Limits[corev1.ResourceName(name)] = *resource.NewQuantity(oneOf[int64](c, 1, 2, 4, 9, math.MaxInt64), resource.DecimalSI)
		}
		if i == 0 || oneOf(c, false, true) {
			pod.Spec.Containers = append(pod.Spec.Containers, container)
		} else {
			container.RestartPolicy = oneOf(c, nil, new(corev1.ContainerRestartPolicyAlways))
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, container)
		}
	}
	return pod
}
