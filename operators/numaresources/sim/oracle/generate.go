package oracle

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
)

const (
	hugePages corev1.ResourceName = "hugepages-1Gi"
	device    corev1.ResourceName = "example.com/device"
)

// A generator makes up one machine, and pods that are sized to it.
type generator struct {
	*rand.Rand
	config kubelet.Config
	// cores and gibibytes are those of a usual zone.
	cores, gibibytes         int
	hasHugePages, hasDevices bool
	pods                     int
}

func (g *generator) percent(chance int) bool { return g.IntN(100) < chance }

func (g *generator) between(least, most int) int { return least + g.IntN(most-least+1) }

func choose[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func newGenerator(seed uint64, mode Mode) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.config = kubelet.Config{Name: "node", IgnoreNodeTotals: true, ReservedMemory: map[int]int64{}}
	g.makeZones(choose(g, 1, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 5, 6, 7, 8))
	g.makeSettings(mode)

	// Under these policies the kubelet's own work is the number of zone sets to the power of the number of resources.
	zones, resources := len(g.config.Machine.Zones), 2
	affordable := func() bool {
		resources++
		return zones*resources <= 12 || mode.Policy == topology.PolicyNone || mode.Policy == topology.PolicySingleNUMANode
	}
	if g.hasDevices = g.percent(50) && affordable(); g.hasDevices {
		g.makeDevices()
	}
	if g.hasHugePages = g.percent(40) && affordable(); g.hasHugePages {
		for i := range zones {
			g.config.Machine.Zones[i].HugePages = map[int64]int64{kubelet.GiB: int64(g.between(1, 6))}
			g.config.Machine.Zones[i].Memory += 6 * kubelet.GiB
		}
	}
	return g
}

func (g *generator) makeZones(zones int) {
	m := &g.config.Machine
	m.ThreadsPerCore = g.between(1, 2)
	g.cores, g.gibibytes = g.between(4, 12), g.between(8, 32)
	perSocket, uneven := choose(g, 1, 1, 2, 4), g.percent(35)
	var allCores int
	var firstCores []int
	for id := range zones {
		zone := kubelet.Zone{Socket: id / perSocket, Cores: g.cores, Memory: int64(g.gibibytes) * kubelet.GiB}
		if uneven {
			zone.Cores += g.between(-2, 2)
			zone.Memory += int64(g.between(-4, 4)) * kubelet.GiB
		}
		m.Zones = append(m.Zones, zone)
		if id == 0 || g.percent(40) {
			firstCores = append(firstCores, allCores)
			g.config.ReservedMemory[id] = int64(g.between(1, 4)) * 512 * kubelet.MiB
		}
		allCores += zone.Cores
	}
	for _, core := range firstCores {
		g.config.ReservedCPUs = append(g.config.ReservedCPUs, core)
		if m.ThreadsPerCore == 2 && g.percent(80) {
			g.config.ReservedCPUs = append(g.config.ReservedCPUs, allCores+core)
		}
	}
	m.Distances = make([][]int64, zones)
	for from := range zones {
		m.Distances[from] = make([]int64, zones)
		m.Distances[from][from] = 10
		for to := range from {
			m.Distances[from][to] = choose[int64](g, 12, 20, 32)
			m.Distances[to][from] = m.Distances[from][to]
		}
	}
}

func (g *generator) makeSettings(mode Mode) {
	s := &g.config.Settings
	s.TopologyManagerPolicy, s.TopologyManagerScope = mode.Policy, mode.Scope
	s.CPUManagerPolicyOptions, s.TopologyManagerPolicyOptions = topology.Options{}, topology.Options{}
	if g.percent(80) {
		s.MemoryManagerPolicy = topology.MemoryPolicyStatic
	}
	if g.percent(30) {
		s.TopologyManagerPolicyOptions[topology.OptionPreferClosestNUMANodes] = "true"
	}
	if g.percent(8) {
		return
	}
	s.CPUManagerPolicy = topology.CPUPolicyStatic
	if g.percent(25) {
		s.CPUManagerPolicyOptions[topology.OptionFullPCPUsOnly] = "true"
	}
	if g.percent(15) && mode.Policy != topology.PolicySingleNUMANode {
		s.CPUManagerPolicyOptions[topology.OptionAlignBySocket] = "true"
	}
	if g.percent(8) {
		s.CPUManagerPolicyOptions[choose(g, topology.OptionDistributeCPUsAcrossNUMA, topology.OptionPreferUncoreCache, "strict-cpu-reservation")] = "true"
	}
}

func (g *generator) makeDevices() {
	m := &g.config.Machine
	add := func(count int, zones ...int) {
		for range count {
			m.Devices = append(m.Devices, kubelet.Device{Resource: device, ID: fmt.Sprint(len(m.Devices)), Zones: topology.NewZoneSet(zones...)})
		}
	}
	for id := range m.Zones {
		add(choose(g, 0, 1, 2, 4, 4, 8), id)
	}
	if g.percent(10) && len(m.Zones) > 1 {
		add(g.between(1, 2), 0, len(m.Zones)-1)
	}
	if len(m.Devices) == 0 {
		add(2, g.IntN(len(m.Zones)))
	}
	if g.percent(10) {
		add(g.between(1, 2))
	}
	if g.percent(10) {
		m.Devices[g.IntN(len(m.Devices))].Unhealthy = len(m.Devices) > 1
	}
}

// pod returns a pod as the API server stores it.
func (g *generator) pod() *corev1.Pod {
	g.pods++
	name := fmt.Sprint("pod-", g.pods)
	pod := &corev1.Pod{Namespace: "default", Name: name, UID: types.UID(name)}
	for i := range choose(g, 0, 0, 0, 0, 0, 1, 1, 2) {
		c := g.container(fmt.Sprint("init-", i))
		if g.percent(35) {
			c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
	}
	for i := range choose(g, 1, 1, 1, 1, 2, 2, 3) {
		pod.Spec.Containers = append(pod.Spec.Containers, g.container(fmt.Sprint("app-", i)))
	}
	if g.percent(10) {
		// That makes it Burstable.
		delete(pod.Spec.Containers[0].Resources.Limits, corev1.ResourceCPU)
	}
	if g.percent(5) {
		pod.Spec.Overhead = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("1Gi")}
	}
	return pod
}

func (g *generator) container(name string) corev1.Container {
	threads := g.config.Machine.ThreadsPerCore
	cpus, halfGibibytes := g.between(1, g.cores*threads/2), g.between(1, g.gibibytes/2)
	if g.percent(8) {
		// Larger than a zone.
		cpus += g.cores * threads
		if g.percent(60) {
			halfGibibytes += 2 * g.gibibytes
		}
	} else if g.percent(5) {
		halfGibibytes += g.between(1, 2) * g.gibibytes
	}
	if g.config.Settings.CPUManagerPolicyOptions.Enabled(topology.OptionFullPCPUsOnly) && g.percent(85) {
		cpus += cpus % threads
	}
	c := kubelet.PinnedContainer(name, int64(cpus), int64(halfGibibytes)*512*kubelet.MiB)
	asks := c.Resources.Limits
	if g.percent(15) {
		asks[corev1.ResourceCPU] = *resource.NewMilliQuantity(int64(cpus)*1000-500, resource.DecimalSI)
	}
	if g.hasHugePages && g.percent(30) {
		asks[hugePages] = *resource.NewQuantity(int64(choose(g, 0, 1, 1, 1, 2, 2, 4))*kubelet.GiB, resource.BinarySI)
	}
	if g.hasDevices && g.percent(30) {
		asks[device] = *resource.NewQuantity(int64(choose(g, 0, 1, 1, 1, 1, 2, 2, 3, 5)), resource.DecimalSI)
	}
	c.Resources.Requests = asks.DeepCopy()
	return c
}
