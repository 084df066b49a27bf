package ledger

import (
	"slices"
	"time"

	"github.com/k8stopologyawareschedwg/podfingerprint"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// This file is for reports that have only sums, as those of the stock exporter.
// Which pods they count is told by their fingerprint, or else by the clock.

const (
	// longestScanPeriod is the time after which a report that has stopped changing is taken to be complete.
	longestScanPeriod = time.Minute
	// maxGuessed bounds the pods for which every combination is tried against a fingerprint.
	maxGuessed = 8
)

// advanceByTime settles what a fingerprint cannot. It never matches if it covers pods that the
// scheduler does not see, such as finished ones, or leaves out pods by the exporter's podExclude.
func (l *Ledger) advanceByTime(due func(time.Time) bool) (changed bool) {
	for _, a := range l.pods {
		switch {
		case !a.gone.IsZero():
			if !l.written.Before(a.gone.Add(l.lag)) || due(a.gone.Add(longestScanPeriod)) {
				l.close(a)
				changed = true
			}
		case a.counted, a.started.IsZero(), l.written.Before(a.started):
		case !l.written.Before(a.started.Add(l.lag)) || !a.unseen && due(a.started.Add(longestScanPeriod)):
			a.counted, l.matched, changed = true, false, true
		}
	}
	return changed
}

// noteSpans keeps track of whether zones may be in a memory group. Small pods join a group, and keep
// it alive after the pod that began it: so that lasts until fewer than two zones are in use.
func (l *Ledger) noteSpans() {
	var inUse int
	for _, zone := range l.report.Zones {
		if memory := zone.Resources[topology.ResourceMemory]; memory.Available < memory.Allocatable {
			inUse++
		}
	}
	for _, a := range l.pods {
		l.spanned = l.spanned || l.machine.MaySpan(a.pod)
	}
	l.spanned = l.spanned && inUse > 1
}

// matchFingerprint looks for the set of pods that the fingerprint covers.
func (l *Ledger) matchFingerprint() {
	if l.report.Fingerprint == "" {
		return
	}
	var settled, open []*account
	uses := map[types.NamespacedName]int{}
	for _, a := range l.accounts() {
		if l.report.FingerprintMethod == podfingerprint.MethodWithExclusiveResources && !l.machine.Shows(a.pod) {
			// The report is the same with this pod as without it.
			a.counted = a.counted || !a.started.IsZero()
			continue
		}
		uses[a.name]++
		if a.counted && !a.leaving() {
			settled = append(settled, a)
		} else if !a.unseen {
			open = append(open, a)
		}
	}
	for _, included := range guesses(open) {
		if !l.fingerprintIs(slices.Concat(settled, included)) {
			continue
		}
		for _, a := range open {
			switch {
			case uses[a.name] > 1:
				// The fingerprint has only names, so it cannot tell a pod from its successor.
			case slices.Contains(included, a):
				a.counted = true
			case a.counted:
				a.released = true
			default:
				a.unseen = true
			}
		}
		return
	}
}

// guesses returns subsets of the accounts: all of them if they are few, or else each run of the oldest.
func guesses(accounts []*account) [][]*account {
	all := [][]*account{nil}
	for i, a := range accounts {
		if len(accounts) > maxGuessed {
			all = append(all, accounts[:i+1])
			continue
		}
		for _, guess := range all {
			all = append(all, append(slices.Clip(guess), a))
		}
	}
	return all
}

func (l *Ledger) fingerprintIs(accounts []*account) bool {
	fingerprint := podfingerprint.NewFingerprint(len(accounts))
	for _, a := range accounts {
		if err := fingerprint.Add(a.name.Namespace, a.name.Name); err != nil {
			return false
		}
	}
	return fingerprint.Check(l.report.Fingerprint) == nil
}

// summedLoad adds to the report's sums what it does not count, or may not. Where a pod is is unknown,
// so leaving one out frees nothing for sure.
func (l *Ledger) summedLoad(accounts []*account, without sets.Set[types.UID]) admission.Load {
	var load admission.Load
	var leaving []*admission.Pod
	for _, a := range accounts {
		if a.released {
			continue
		}
		left := without.Has(a.uid)
		switch {
		case a.counted || left:
		case a.missed:
			load.Held = append(load.Held, l.machine.Anywhere(a.pod))
		default:
			load.Arriving = append(load.Arriving, admission.Arrival{Pod: a.pod, Doubtful: a.leaving() || !a.unseen})
		}
		if !a.counted && a.unseen {
			continue
		}
		if a.leaving() || left {
			leaving = append(leaving, a.pod)
		}
		if l.machine.Hides(a.pod) && !left {
			lasting := l.leftoverOf(a).Lasting
			if a.leaving() || !a.counted {
				lasting = lasting.Maybe()
			}
			load.Held = append(load.Held, lasting)
			if !a.running {
				load.Held = append(load.Held, l.leftoverOf(a).Starting)
			}
		}
	}
	load.Held = append(load.Held, l.machine.Used(l.report, leaving, l.spanned))
	return load
}
