package ledger

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
)

// WhatIf changes a node in thought.
type WhatIf struct {
	// Without are pods that have left, and have let go of all they held.
	Without sets.Set[types.UID]
	// With are pods that arrive after all others.
	With []*admission.Pod
}

// Node returns what the admission model needs to know of the node. It is nil if there is no valid report.
func (l *Ledger) Node(whatIf WhatIf) *admission.Node {
	if l.report == nil {
		return nil
	}
	l.match()
	var accounts []*account
	for _, a := range l.accounts() {
		if l.machine.Concerns(a.pod) || a.listed {
			accounts = append(accounts, a)
		}
	}
	var load admission.Load
	if l.report.Extended {
		load = l.listedLoad(accounts, whatIf.Without, nil)
	} else {
		load = l.summedLoad(accounts, whatIf.Without)
	}
	for _, pod := range whatIf.With {
		load.Arriving = append(load.Arriving, admission.Arrival{Pod: pod})
	}
	return l.machine.Node(load)
}

// Concerns reports whether the node's kubelet would give the pod anything of its own, as far as is known.
func (l *Ledger) Concerns(pod *admission.Pod) bool {
	return l.machine != nil && l.machine.Concerns(pod)
}

// Departed returns the pods that still count against the node though they are gone, or are not among those present.
func (l *Ledger) Departed(present sets.Set[types.UID]) sets.Set[types.UID] {
	departed := sets.New[types.UID]()
	for uid, a := range l.pods {
		if l.Concerns(a.pod) && (!a.gone.IsZero() || !present.Has(uid)) {
			departed.Insert(uid)
		}
	}
	return departed
}

// Staying returns the bound pods that hold something of their own, and are not known to be leaving.
func (l *Ledger) Staying() sets.Set[types.UID] {
	staying := sets.New[types.UID]()
	for uid, a := range l.pods {
		if a.bound && !a.leaving() && l.Concerns(a.pod) {
			staying.Insert(uid)
		}
	}
	return staying
}

// Unreported returns the pods that hold a reservation: they are bound or being bound, and no report has counted them.
func (l *Ledger) Unreported() []types.NamespacedName {
	l.match()
	var names []types.NamespacedName
	for _, a := range l.accounts() {
		if !a.counted && l.Concerns(a.pod) {
			names = append(names, a.name)
		}
	}
	return names
}
