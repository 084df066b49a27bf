package soak_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

const mostReplicas = 12

// machineSets must never have a surplus Machine, or lose one that nobody asked to lose.
type machineSets struct {
	sample  *machinev1.MachineSet
	sets    []*machineSet
	orphans int
}

type machineSet struct {
	name     string
	replicas int
	policy   string

	mu sync.Mutex
	// allowed is widened before each edit, and narrowed once the operator has caught up with all of them.
	allowed allowance
}

// allowance is what the edits so far can explain.
type allowance struct {
	fewest, most int
	// unmarkedGo is set if Machines may be deleted that are not marked.
	unmarkedGo bool
}

func (a allowance) or(b allowance) allowance {
	return allowance{fewest: min(a.fewest, b.fewest), most: max(a.most, b.most), unmarkedGo: a.unmarkedGo || b.unmarkedGo}
}

func exactly(count int) allowance { return allowance{fewest: count, most: count} }

func (s *machineSet) allow(more allowance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.allowed = s.allowed.or(more)
}

func (s *machineSet) allowance() allowance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.allowed
}

func newMachineSets() *machineSets {
	m := &machineSets{}
	for _, name := range []string{"a", "b", "c", "d"} {
		m.sets = append(m.sets, &machineSet{name: name, replicas: 3, policy: "Random", allowed: exactly(3)})
	}
	return m
}

func (m *machineSets) prepare(ctx context.Context, w *world) (err error) {
	if m.sample, err = sim.Sample(); err != nil {
		return err
	}
	if err := errors.Join(sim.InstallCRDs(ctx, w.Cluster, sim.Default), sim.PrepareOpenShift(ctx, w.Cluster)); err != nil {
		return err
	}
	go func() { w.violated(sim.RunProvider(w.t.Context(), w.Config, machineset.StockNamespace)) }()
	return w.RunPods(podrunner.Options{Programs: map[string]podrunner.Program{
		"/usr/bin/" + sim.OperatorName: podrunner.Operator(testenv.Binary(sim.OperatorName)),
	}})
}

func (m *machineSets) object(set *machineSet) *machinev1.MachineSet {
	return sim.NewSet(m.sample, machineset.StockNamespace, set.name, 0)
}

func (m *machineSets) write(ctx context.Context, w *world) error {
	var errs []error
	for _, set := range m.sets {
		errs = append(errs, m.writeSet(ctx, w, set))
	}
	return errors.Join(errs...)
}

func (m *machineSets) writeSet(ctx context.Context, w *world, set *machineSet) error {
	object := m.object(set)
	return put(ctx, w.Client, object, func() { object.Spec.Replicas, object.Spec.DeletePolicy = new(int32(set.replicas)), set.policy })
}

// members returns the Machines that count for a set, adopted or not.
func (s *machineSet) members(ctx context.Context, w *world) ([]machinev1.Machine, error) {
	var machines machinev1.MachineList
	err := w.Client.List(ctx, &machines, client.InNamespace(machineset.StockNamespace), client.MatchingLabels{sim.SetLabel: s.name})
	return slices.DeleteFunc(machines.Items, func(machine machinev1.Machine) bool { return machine.DeletionTimestamp != nil }), err
}

// guard counts at the proxy, around each of the operator's writes, so no surplus is too brief to be seen.
func (m *machineSets) guard(w *world) {
	front := w.frontOf("machineset", w.Cluster)
	check := func(ctx context.Context) {
		request := faultproxy.RequestIn(ctx)
		var created metav1.PartialObjectMetadata
		_ = json.Unmarshal(request.Body, &created) // a delete's body has no name
		for _, set := range m.sets {
			if strings.HasPrefix(request.Name+created.Name, set.name+"-") {
				set.check(ctx, w, request)
			}
		}
	}
	front.Inject(faultproxy.On("delete", "machines"), faultproxy.Before(check))
	front.Inject(faultproxy.On("delete", "machines"), faultproxy.After(check))
	front.Inject(faultproxy.On("create", "machines"), faultproxy.After(check))
}

func (s *machineSet) check(ctx context.Context, w *world, request faultproxy.Request) {
	allowed := s.allowance()
	members, err := s.members(ctx, w)
	if err != nil {
		return // the API server is down
	}
	allowed = allowed.or(s.allowance())
	if len(members) < allowed.fewest || len(members) > allowed.most {
		w.violated(fmt.Errorf("at %s, set %s has %d Machines; its edits allow %d to %d", request, s.name, len(members), allowed.fewest, allowed.most))
	}
	for _, machine := range members {
		if machine.Name == request.Name && !allowed.unmarkedGo && !planner.Marked(&machine) {
			w.violated(fmt.Errorf("at %s, set %s deletes a Machine that is not marked", request, s.name))
		}
	}
}

// caughtUp returns the set's Machines, and whether no write for an earlier edit can still come.
func (m *machineSets) caughtUp(ctx context.Context, w *world, set *machineSet) ([]machinev1.Machine, bool, error) {
	live := m.object(set)
	if err := w.Client.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return nil, false, err
	}
	members, err := set.members(ctx, w)
	if err != nil || live.Status.ObservedGeneration != live.Generation || len(members) != set.replicas {
		return members, false, err
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	set.allowed = exactly(set.replicas)
	return members, true, nil
}

func (m *machineSets) edit(ctx context.Context, w *world, dice *rand.Rand) (string, time.Duration, error) {
	const pause = 200 * time.Millisecond
	set, kind, number := oneOf(dice, m.sets...), dice.IntN(6), dice.IntN(mostReplicas+1)
	policy := oneOf(dice, "Random", "Oldest", "Newest")
	members, caughtUp, err := m.caughtUp(ctx, w, set)
	if err != nil {
		return "reading set " + set.name, 0, err
	}
	if !caughtUp && kind > 0 {
		return "", pause, nil // edits that pile up allow so much that little could be wrong
	}
	if !caughtUp || len(members) == 0 || kind > 3 {
		set.allow(allowance{fewest: number, most: number, unmarkedGo: true})
		set.replicas, set.policy = number, policy
		return fmt.Sprintf("scale %s to %d under %s", set.name, number, policy), pause, m.writeSet(ctx, w, set)
	}
	machine := &members[number%len(members)]
	switch kind {
	case 0:
		set.allow(exactly(set.replicas - 1))
		return "delete " + machine.Name, pause, w.Client.Delete(ctx, machine)
	case 1:
		m.orphans++
		orphan := sim.NewOrphan(m.object(set), fmt.Sprintf("%s-orphan-%d", set.name, m.orphans))
		set.allow(allowance{fewest: set.replicas, most: set.replicas + 1, unmarkedGo: true})
		return "add " + orphan.Name, pause, w.Client.Create(ctx, orphan)
	default:
		set.replicas--
		set.allow(exactly(set.replicas))
		return "mark " + machine.Name + " and scale down, as the autoscaler does", pause, errors.Join(sim.Mark(ctx, w.Client, machine), m.writeSet(ctx, w, set))
	}
}

func (*machineSets) mend(context.Context, *world) error { return nil }

func (m *machineSets) settled(ctx context.Context, w *world) error {
	for _, set := range m.sets {
		live := m.object(set)
		members, err := set.members(ctx, w)
		if err := errors.Join(err, w.Client.Get(ctx, client.ObjectKeyFromObject(live), live)); err != nil {
			return err
		}
		if len(members) != set.replicas || int(live.Status.AvailableReplicas) != set.replicas || live.Status.ObservedGeneration != live.Generation {
			return fmt.Errorf("set %s wants %d Machines and has %d: %+v", set.name, set.replicas, len(members), live.Status)
		}
	}
	return nil
}

func (*machineSets) blur(object *unstructured.Unstructured) bool {
	if object.GetKind() == "Machine" {
		// A Machine may be an adopted one, or have kept a mark through a scale-down that was taken back.
		object.SetName("")
		object.SetGenerateName("")
		object.SetAnnotations(nil)
		delete(object.Object, "status")
	}
	return true
}
