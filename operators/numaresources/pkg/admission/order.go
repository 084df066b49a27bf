package admission

import (
	"encoding/binary"
	"slices"
)

// The kubelet admits pods in the order in which it learns of them, which need not be the order in which
// they were scheduled. An outlook is what can happen over all orders.
type outlook struct {
	// atRisk tells, for each kind of arrival, whether some order can end in its refusal, or in harm.
	atRisk []bool
	split  zoneSet
	// undecided is set if not all orders could be followed.
	undecided bool
}

// safeInAnyOrder reports whether a pod is admitted in every order, and puts no other at risk that was safe.
func (n *Node) safeInAnyOrder(pod *Pod) bool {
	with := n.explore(pod, &budget{searchBudget}, nil)
	if with.undecided || with.atRisk[len(with.atRisk)-1] {
		return false
	}
	others := with.atRisk[:len(with.atRisk)-1]
	return !slices.Contains(others, true) || slices.Equal(others, n.outlook().atRisk)
}

// An explorer walks through the states that arrivals lead to. Pods of one shape are interchangeable
// and most orders meet again, so there are far fewer states than orders.
type explorer struct {
	outlook
	kinds   []Arrival
	waiting []int
	budget  *budget
	seen    map[string]bool
	key     []byte
	visit   func(*state)
}

// explore follows the arriving pods, and one more if given, through every order. It calls visit, if given, for each state.
func (n *Node) explore(extra *Pod, steps *budget, visit func(*state)) outlook {
	e := explorer{budget: steps, seen: map[string]bool{}, visit: visit}
	for _, arrival := range n.arriving {
		if n.now.cannotModel(arrival.Pod) {
			return outlook{undecided: true}
		}
		i := slices.IndexFunc(e.kinds, func(k Arrival) bool { return k.Pod.shape == arrival.Pod.shape && k.Doubtful == arrival.Doubtful })
		if i < 0 {
			i, e.kinds, e.waiting = len(e.kinds), append(e.kinds, arrival), append(e.waiting, 0)
		}
		e.waiting[i]++
	}
	if extra != nil {
		e.kinds, e.waiting = append(e.kinds, Arrival{Pod: extra}), append(e.waiting, 1)
	}
	e.atRisk = make([]bool, len(e.kinds))
	e.from(n.now)
	e.undecided = steps.spent()
	return e.outlook
}

func (e *explorer) from(current *state) {
	e.key = e.key[:0]
	for _, count := range e.waiting {
		e.key = binary.AppendUvarint(e.key, uint64(count))
	}
	e.key = current.appendKey(e.key)
	if e.seen[string(e.key)] || e.budget.spent() {
		return
	}
	e.seen[string(e.key)] = true
	if e.visit != nil {
		e.visit(current)
	}
	for i, kind := range e.kinds {
		if e.waiting[i] == 0 {
			continue
		}
		s := search{pod: kind.Pod, budget: e.budget}
		s.admit(current)
		e.split |= s.split
		e.waiting[i]--
		for _, a := range s.admitted {
			e.from(current.after(a, kind.Doubtful))
		}
		e.atRisk[i] = e.atRisk[i] || s.refusal != nil || s.breach != nil
		if s.refusal != nil {
			refused := current.clone()
			refused.maySplit(s.split)
			e.from(refused)
		}
		e.waiting[i]++
	}
}
