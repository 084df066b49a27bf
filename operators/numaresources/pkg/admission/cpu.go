package admission

import (
	"math"
	"math/bits"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// cpuManager is the settings of the static CPU manager, and the CPUs that it hands out.
type cpuManager struct {
	// layout is nil if unknown.
	layout      *layout
	allocatable cpuSet
	// strays are allocatable CPUs whose core has a reserved thread.
	strays         cpuSet
	guessedStrays  int64
	threadsPerCore int64
	fullCoresOnly  certainty
	// socketsOf gives each zone's sockets if align-by-socket is on.
	socketsOf map[int]zoneSet
	picking   picking
}

// picking is the way in which the kubelet chooses among free CPUs.
type picking int8

const (
	// Of an unfollowed choice, only the number of CPUs is known.
	unfollowed picking = iota
	packed
	packedByCache
	distributed
)

func pickingOf(kubelet topology.Kubelet, l *layout, status *corev1.NodeStatus) picking {
	switch on := kubelet.CPUManagerPolicyOptions.Enabled; {
	case !kubelet.OptionsKnown, !l.regular(), on(topology.OptionDistributeCPUsAcrossCores):
	case on(topology.OptionPreferUncoreCache):
		if l.cacheSizes != nil && runs(status, packsPartCoresByCache) == yes {
			return packedByCache
		}
	case on(topology.OptionDistributeCPUsAcrossNUMA):
		if len(l.threads) <= maxDistributedCPUs && (!on(topology.OptionAlignBySocket) || runs(status, distributesBySocket) == yes) {
			return distributed
		}
	default:
		return packed
	}
	return unfollowed
}

func newCPUManager(report *topology.Node, status *corev1.NodeStatus) cpuManager {
	options := report.Kubelet.CPUManagerPolicyOptions
	c := cpuManager{
		layout:         newLayout(report),
		threadsPerCore: int64(report.ThreadsPerCore()),
		fullCoresOnly:  judge(options.Enabled(topology.OptionFullPCPUsOnly), !report.Kubelet.OptionsKnown),
	}
	if c.layout == nil {
		c.guessCores(report)
		return c
	}
	var allocatable []int
	for _, zone := range report.Zones {
		allocatable = append(allocatable, zone.AllocatableCPUs...)
	}
	c.allocatable = c.layout.set(allocatable)
	c.strays = slices.Clone(c.allocatable)
	for i, threads := range c.allocatable {
		if bits.OnesCount8(threads) == len(c.layout.cores[i].cpus) {
			c.strays[i] = 0
		}
	}
	if options.Enabled(topology.OptionAlignBySocket) {
		c.socketsOf = map[int]zoneSet{}
		for _, core := range c.layout.cores {
			c.socketsOf[core.in[byZone]] |= only(core.in[bySocket])
		}
	}
	c.picking = pickingOf(report.Kubelet, c.layout, status)
	return c
}

// guessCores assumes two threads per core, unless an odd number of CPUs shows that there is one or that cores may be shared.
func (c *cpuManager) guessCores(report *topology.Node) {
	c.threadsPerCore = 2
	var used int64
	for _, zone := range report.Zones {
		cpus := zone.Resources[topology.ResourceCPU]
		used += cpus.Allocatable - cpus.Available
		c.guessedStrays += cpus.Allocatable % 2
		if cpus.Capacity%2 != 0 {
			c.threadsPerCore = 1
		}
	}
	if used%2 != 0 || c.threadsPerCore == 1 {
		c.threadsPerCore, c.guessedStrays = 1, 0
	}
}

func (c *cpuManager) sockets(zones zoneSet) zoneSet {
	var sockets zoneSet
	for id := range zones.All() {
		sockets |= c.socketsOf[id]
	}
	return sockets
}

// fewestSockets reports whether align-by-socket prefers a set, for a request that needs at least width zones.
func (c *cpuManager) fewestSockets(zones zoneSet, width int) bool {
	if c.socketsOf == nil {
		return false
	}
	perSocket := len(c.socketsOf) / c.layout.sockets
	return perSocket > 0 && c.sockets(zones).Len() == (width+perSocket-1)/perSocket
}

// alignedWith returns the zones whose CPUs are taken first.
func (c *cpuManager) alignedWith(affinity zoneSet) zoneSet {
	if c.socketsOf == nil {
		return affinity
	}
	var zones zoneSet
	for id, sockets := range c.socketsOf {
		if sockets&c.sockets(affinity) != 0 {
			zones |= only(id)
		}
	}
	return zones
}

// cpuHistory is what a pod's earlier containers did, as far as it tells which CPUs of its init containers a later one gets.
type cpuHistory struct {
	// blind is set from the first container whose CPUs are known only by number. Until then these
	// are the CPUs of long-running containers, and those of init containers that none has reused.
	blind          bool
	held, reusable cpuSet

	// aligned is where the reusable CPUs were looked for first.
	aligned zoneSet
	// sameAs is the request that would be given just the reusable CPUs again.
	sameAs int64
	// slack is how many reusable CPUs a pick may pass over in favour of others.
	slack int64
}

const anySlack = math.MaxInt32

// allocateCPUs gives a container its CPUs. Until the pod is admitted, those of init containers stay
// free in the state, as later containers pick from both alike.
func (a *attempt) allocateCPUs(c *container, n need, chosen hint) (taken spread, ok bool) {
	if !a.require(a.coresSuffice(n), refusal{container: c, cause: partCore, needs: []need{n}}) ||
		!a.require(a.room(n.stock, n.zones).atLeast(n.amount), refusal{container: c, cause: exhausted, needs: []need{n}}) {
		return spread{}, false
	}
	aligned := n.zones
	if chosen.zones != 0 {
		aligned &= a.cpu.alignedWith(chosen.zones)
	}
	// reach includes the zones that the request may spill over to.
	reach := aligned
	if !chosen.preferred && a.room(n.stock, aligned).Min < n.amount {
		reach = n.zones
	}
	reusable := a.reusable[n.name]
	slack := a.history.note(&a.cpu, c, n, aligned, reach, reusable)

	shown := a.shownCPUs(c)
	if picked := a.pickCPUs(n, aligned, reach); picked != nil {
		if shown != nil && !slices.Equal(picked, shown) {
			return spread{}, false
		}
		taken = a.cpu.layout.spread(picked, n.stock)
		if c.kind == initContainer {
			a.history.reusable.add(picked)
		} else {
			a.history.reusable.remove(picked)
			a.history.held.add(picked)
			a.cpus.remove(picked)
		}
		reusable = a.cpu.layout.spread(a.history.reusable, n.stock)
	} else {
		a.history.blind = true
		taken = a.draw(n.stock, n.amount, aligned, chosen.preferred)
		if shown != nil {
			bounds := taken
			if taken = a.cpu.layout.spread(shown, n.stock); !bounds.includes(taken) {
				return spread{}, false
			}
		}
		_, touched := taken.occupied()
		a.blurred |= touched
		reusable = reusableAfter(reusable, taken, c.kind, slack)
	}
	a.setReusable(n.stock, reusable)
	if c.kind != initContainer {
		a.keep(taken.shares(n.stock)...)
	}
	return taken, true
}

// coresSuffice is the check of full-pcpus-only. It counts neither reusable CPUs nor the siblings of reserved ones.
func (a *attempt) coresSuffice(n need) certainty {
	fullCoresOnly := a.cpu.fullCoresOnly
	if fullCoresOnly == no {
		return yes
	}
	strays := Range{Max: a.cpu.guessedStrays}
	for i, threads := range a.cpu.strays {
		switch {
		case threads == 0:
		case a.history.blind || a.blurred.Has(a.cpu.layout.cores[i].in[byZone]):
			strays.Max += int64(bits.OnesCount8(threads & a.cpus[i]))
		default:
			strays = strays.plus(exactly(int64(bits.OnesCount8(threads & a.cpus[i] &^ a.history.reusable[i]))))
		}
	}
	free := a.room(n.stock, n.zones).minus(a.reusable[n.name].total).minus(strays)
	return max(fullCoresOnly.not(), min(certain(n.amount%a.cpu.threadsPerCore == 0), free.atLeast(n.amount)))
}

// pickCPUs returns nil if it cannot tell which CPUs the kubelet picks.
func (a *attempt) pickCPUs(n need, aligned, reach zoneSet) cpuSet {
	if a.history.blind || a.blurred&reach != 0 || a.cpu.picking == unfollowed {
		return nil
	}
	picked, lacking := a.pickFrom(aligned, int(n.amount))
	if picked == nil || lacking == 0 {
		return picked
	}
	rest, _ := a.pickFrom(n.zones&^aligned, lacking)
	if rest != nil {
		rest.add(picked)
	}
	return rest
}

// pickFrom returns what the kubelet takes from some zones, or nil if that is unknown, and how many CPUs it still lacks then.
func (a *attempt) pickFrom(zones zoneSet, count int) (picked cpuSet, lacking int) {
	p, known := a.cpu.layout.picker(a.cpus, zones, count), true
	switch {
	case a.cpu.picking == packedByCache:
		known = p.packByCache()
	case a.cpu.picking == distributed && zones.Len() > 1:
		known = p.distribute(&a.cpu, a.budget)
	default:
		p.pack()
	}
	if !known {
		return nil, 0
	}
	return p.picked, p.lacking
}

// note records a container's request, and returns the slack of its pick. Picks from the same CPUs
// all start with the same cores, unless one takes a whole zone or socket; and a request for part
// of a core goes to a core that is already broken into. One that spills is two picks, and either can be for part of a core.
func (h *cpuHistory) note(cpu *cpuManager, c *container, n need, aligned, reach zoneSet, reusable spread) int64 {
	if reusable.total.Max == 0 {
		h.aligned, h.sameAs, h.slack = aligned, n.amount, 0
	}
	repeated := aligned == h.aligned && n.amount == h.sameAs
	if !repeated || c.kind != initContainer {
		h.sameAs = 0
	}
	spills := reach != aligned
	partial := n.amount%cpu.threadsPerCore != 0 || spills && cpu.threadsPerCore > 1
	// The whole cores of a request come first, and may take up all that is reusable.
	covers := !spills && h.slack == 0 && n.amount-n.amount%cpu.threadsPerCore >= reusable.total.Max
	switch {
	case aligned != h.aligned, !cpu.picksInOrder(reach, n.amount), partial && cpu.threadsPerCore > 2:
		h.slack = anySlack
	case partial:
		h.slack = max(h.slack, 1)
	}
	if repeated || covers && h.slack != anySlack {
		return 0
	}
	return h.slack
}

func (c *cpuManager) picksInOrder(aligned zoneSet, count int64) bool {
	if c.picking != packed && (c.picking != distributed || aligned.Len() > 1) {
		return false
	}
	if aligned.Len() == 1 && c.layout.sockets <= c.layout.zones.Len() {
		return true
	}
	return !slices.ContainsFunc(c.layout.cores, func(core core) bool {
		return count >= int64(min(c.layout.sizes[byZone][core.in[byZone]], c.layout.sizes[bySocket][core.in[bySocket]]))
	})
}

// reusableAfter bounds the reusable CPUs after a pick that is known only by number.
func reusableAfter(reusable, taken spread, kind containerKind, slack int64) spread {
	step := func(slack int64) func(reusable, taken Range) Range {
		return func(reusable, taken Range) Range {
			leastOverlap := func(taken int64) int64 { return max(0, min(taken, reusable.Max)-slack) }
			if kind == initContainer {
				return Range{max(reusable.Min, taken.Min), reusable.Max + taken.Max - leastOverlap(taken.Max)}
			}
			return Range{max(0, reusable.Min-taken.Max), reusable.Max - leastOverlap(taken.Min)}
		}
	}
	after := reusable.combine(taken, step(anySlack))
	after.total.Max = min(after.total.Max, step(slack)(reusable.total, taken.total).Max)
	return after.tighten()
}
