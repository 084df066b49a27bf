package ledger

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// This file is for reports that list each pod with what it holds.

// A pairing ties a report's pods to accounts.
type pairing struct {
	// sure has the entries that show all that an account's pod has got.
	sure map[*account]*topology.Pod
	// namesakes has the accounts whose name is on an entry that may be partial, or that of an earlier pod.
	namesakes sets.Set[*account]
	// strangers are the entries that are not in sure.
	strangers []*topology.Pod
}

func (l *Ledger) pair(report *topology.Node) pairing {
	p := pairing{sure: map[*account]*topology.Pod{}, namesakes: sets.New[*account]()}
	byName := make(map[types.NamespacedName][]*account, len(l.pods))
	for _, a := range l.pods {
		byName[a.name] = append(byName[a.name], a)
	}
	for i := range report.Pods {
		entry := &report.Pods[i]
		named := byName[types.NamespacedName{Namespace: entry.Namespace, Name: entry.Name}]
		switch a := l.pods[entry.UID]; {
		case a != nil:
			p.sure[a] = entry
		case entry.UID == "" && len(named) == 1 && (named[0].counted || !named[0].unseen) && l.machine.Complete(named[0].pod, entry):
			p.sure[named[0]] = entry
		default:
			p.strangers = append(p.strangers, entry)
			if entry.UID == "" {
				p.namesakes.Insert(named...)
			}
		}
	}
	return p
}

func (l *Ledger) matchListing() {
	p := l.pair(l.report)
	l.strangers, l.namesakes = p.strangers, p.namesakes
	var grouped topology.ZoneSet
	for _, entry := range l.report.Pods {
		for _, c := range entry.Containers {
			if c.MemoryZones.Len() > 1 {
				grouped |= c.MemoryZones
			}
		}
	}
	if !l.machine.CanSplit() {
		grouped = 0
	}
	l.split &= grouped
	for _, a := range l.pods {
		entry := p.sure[a]
		if a.listed = entry != nil; a.listed {
			a.listing, a.counted = entry, true
		}
	}
}

// learn replays the admissions that lie between the current report and the next, to see what they left hidden.
func (l *Ledger) learn(next *topology.Node) {
	l.match()
	p := l.pair(next)
	var learners []*account
	for a := range p.sure {
		if !a.counted && !a.missed && !l.namesakes.Has(a) && l.machine.Hides(a.pod) {
			learners = append(learners, a)
		}
	}
	if len(learners) == 0 && !l.machine.CanSplit() {
		return
	}
	if !sameNames(l.strangers, p.strangers, p.namesakes) {
		// A pod came or went of which nothing else is known.
		l.split = everyZone
		return
	}
	accounts := l.accounts()
	vanished := func(a *account) bool { return a.counted && p.sure[a] == nil }
	l.split |= l.machine.Node(l.listedLoad(accounts, nil, vanished)).Split()
	for _, a := range learners {
		before := l.machine.Node(l.listedLoad(accounts, sets.New(a.uid), vanished))
		a.leftover = new(before.Leftover(a.pod, p.sure[a]))
	}
}

// sameNames reports whether two lists of entries name the same pods, apart from those that have an account.
func sameNames(before, after []*topology.Pod, known sets.Set[*account]) bool {
	names := func(entries []*topology.Pod) sets.Set[types.NamespacedName] {
		set := sets.New[types.NamespacedName]()
		for _, entry := range entries {
			set.Insert(types.NamespacedName{Namespace: entry.Namespace, Name: entry.Name})
		}
		for a := range known {
			set.Delete(a.name)
		}
		return set
	}
	return names(before).Equal(names(after))
}

// listedLoad adds up the accounts. Pods for which vanished, if given, is true are taken to be leaving.
func (l *Ledger) listedLoad(accounts []*account, without sets.Set[types.UID], vanished func(*account) bool) admission.Load {
	load := admission.Load{Split: l.split}
	hold := func(f admission.Footprint, doubted bool) {
		if doubted {
			f = f.Maybe()
		}
		load.Held = append(load.Held, f)
	}
	for _, entry := range l.strangers {
		// With a UID it is a pod that has been deleted. With none and no namesake it is a static pod.
		hold(l.machine.Shown(entry), entry.UID != "" || l.hasNamesake(entry))
	}
	for _, a := range accounts {
		switch {
		case without.Has(a.uid):
		case !a.counted && a.missed:
			hold(l.machine.Anywhere(a.pod), true)
		case !a.counted:
			// A namesake may be this pod, admitted already; what that left hidden is not yet shown.
			doubted := l.namesakes.Has(a)
			load.Arriving = append(load.Arriving, admission.Arrival{Pod: a.pod, Doubtful: doubted || a.leaving()})
			if doubted && l.machine.Hides(a.pod) {
				hold(l.machine.Leftover(a.pod, nil).Lasting, true)
			}
		case a.listed || !a.leaving():
			// A kubelet that has just restarted lists too few pods, so one that drops out has not surely let go.
			doubted := !a.listed || a.leaving() || vanished != nil && vanished(a)
			if a.listing != nil {
				hold(l.machine.Shown(a.listing), doubted)
			}
			if !l.machine.Hides(a.pod) {
				continue
			}
			hold(l.leftoverOf(a).Lasting, doubted)
			if !a.running {
				hold(l.leftoverOf(a).Starting, true)
			}
		}
	}
	return load
}

func (l *Ledger) hasNamesake(entry *topology.Pod) bool {
	for a := range l.namesakes {
		if a.name.Namespace == entry.Namespace && a.name.Name == entry.Name {
			return true
		}
	}
	return false
}

func (l *Ledger) leftoverOf(a *account) *admission.Leftover {
	if a.leftover == nil {
		a.leftover = new(l.machine.Leftover(a.pod, a.listing))
	}
	return a.leftover
}
