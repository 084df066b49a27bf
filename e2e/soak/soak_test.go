// Package soak_test edits the inputs of all four operators at random while it breaks the cluster under them.
package soak_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

var (
	seed     = flag.Uint64("seed", 1, "Picks the edits and the faults; 0 picks a seed.")
	duration = flag.Duration("duration", 0, "Start rounds for this long. There is always one, with every kind of fault.")
	only     = flag.String("only", "", "Names of the operators to run, in place of all.")
)

// workload is one operator's inputs, as they now stand, and what must hold of its work.
type workload interface {
	// prepare gives a world what the operator needs around it.
	prepare(context.Context, *world) error
	// write makes a world's inputs what they now are.
	write(context.Context, *world) error
	// guard has a world checked, from now on, for what must never happen.
	guard(*world)
	// edit makes one change that a user could make, says what it was, and says how long to wait for the next.
	edit(context.Context, *world, *rand.Rand) (what string, pause time.Duration, err error)
	// mend takes back the edits that would keep the operator from settling.
	mend(context.Context, *world) error
	// settled returns nil once the operator has done all that the inputs ask.
	settled(context.Context, *world) error
	// blur clears what may differ between two worlds with the same inputs, and reports whether to compare the object at all.
	blur(*unstructured.Unstructured) bool
}

// soak has two worlds. The faulty one gets every edit and every fault; the clean one only each round's outcome.
type soak struct {
	workloads     map[string]workload
	faulty, clean *world
	journal       *journal
	dice          *rand.Rand
}

func TestSoak(t *testing.T) {
	klog.SetLogger(logr.Discard()) // the stand-ins complain of every fault
	if *seed == 0 {
		*seed = rand.Uint64N(1_000_000) + 1
	}
	t.Logf("Seed %d", *seed)
	journal, err := newJournal()
	if err != nil {
		t.Fatal(err)
	}
	defer journal.file.Close()
	s := &soak{dice: rand.New(rand.NewPCG(*seed, 0)), journal: journal, workloads: map[string]workload{
		"machineset": newMachineSets(), "kube-scheduler": &hostedScheduler{}, "numaresources": newNUMA(), "karpenter": newKarpenter(),
	}}
	if chosen := strings.Fields(*only); len(chosen) > 0 {
		if maps.DeleteFunc(s.workloads, func(name string, _ workload) bool { return !slices.Contains(chosen, name) }); len(s.workloads) != len(chosen) {
			t.Fatalf("-only=%q: the operators are machineset, kube-scheduler, numaresources and karpenter", *only)
		}
	}

	ctx, violated := context.WithCancelCause(t.Context())
	defer violated(nil)
	s.faulty, s.clean = newWorld(t, "faulty", violated), newWorld(t, "clean", violated)
	if err := s.run(ctx, t); err != nil || ctx.Err() != nil {
		t.Errorf("Seed %d: %v\n%s", *seed, firstOf(context.Cause(ctx), err), s.keepLogs(t.Context()))
	}
	t.Log(s.journal.totals())
}

// firstOf prefers a violation to the errors that its ending of the context has caused.
func firstOf(violation, err error) error {
	if violation != nil {
		return violation
	}
	return err
}

func (s *soak) run(ctx context.Context, t *testing.T) error {
	t.Helper()
	s.journal.note("", "starting")
	if err := s.faulty.open(ctx, s.workloads, testenv.NoWatchCache); err != nil {
		return err
	}
	if err := s.settle(ctx, s.faulty); err != nil {
		return err
	}
	for _, load := range s.workloads {
		load.guard(s.faulty)
	}
	began := time.Now()
	for round := 1; ; round++ {
		if err := s.storm(ctx, round == 1); err != nil {
			return err
		}
		calm := time.Now()
		if err := s.recover(ctx); err != nil {
			return fmt.Errorf("after round %d: %w", round, err)
		}
		compared, err := s.compare(ctx)
		if err != nil {
			return fmt.Errorf("after round %d: %w", round, err)
		}
		t.Logf("Round %d: %d objects equal the clean run's %s after the faults", round, compared, time.Since(calm).Round(time.Second))
		if time.Since(began) >= *duration {
			// A long run can afford to look for a slow loop too.
			return s.faulty.awaitSilence(ctx, max(silence, *duration/20))
		}
		if err := s.faulty.awaitSilence(ctx, silence); err != nil {
			return fmt.Errorf("after round %d: %w", round, err)
		}
	}
}

// storm edits and disturbs requests for as long as it takes to go through the round's breakages.
func (s *soak) storm(ctx context.Context, everything bool) error {
	breakages := shuffled(s.dice, s.faulty.breakages)
	if everything {
		// For 30 s after its start an API server refuses owner references to custom kinds, which would idle the rest of the round.
		restart := slices.IndexFunc(breakages, func(b breakage) bool { return b.name == s.faulty.breakages[0].name })
		breakages[restart], breakages[len(breakages)-1] = breakages[len(breakages)-1], breakages[restart]
	} else {
		// A new leader mends anything, so rounds in which it lives show more.
		breakages = breakages[:1+s.dice.IntN(len(breakages))]
	}
	group, ctx := errgroup.WithContext(ctx)
	raging, end := context.WithCancel(ctx)
	defer end()
	for _, name := range slices.Sorted(maps.Keys(s.workloads)) {
		dice := fork(s.dice)
		group.Go(func() error { return s.keepEditing(ctx, raging, name, dice) })
	}
	for _, front := range s.faulty.fronts {
		dice := fork(s.dice)
		group.Go(func() error { front.keepDisturbing(raging, dice, s.journal); return nil })
	}
	dice := fork(s.dice)
	group.Go(func() error {
		defer end()
		for _, breakage := range breakages {
			sleep(ctx, shortestStorm/time.Duration(len(breakages)+1)+between(dice, 0, time.Second))
			s.journal.note(breakage.name, "")
			if err := breakage.do(ctx); err != nil {
				return fmt.Errorf("%s: %w", breakage.name, err)
			}
		}
		sleep(ctx, between(dice, 0, 3*time.Second))
		return nil
	})
	return group.Wait()
}

// keepEditing finishes its edit when the storm ends, so that the inputs are known.
func (s *soak) keepEditing(ctx, raging context.Context, name string, dice *rand.Rand) error {
	for raging.Err() == nil {
		s.faulty.served.RLock()
		what, pause, err := s.workloads[name].edit(ctx, s.faulty, dice)
		s.faulty.served.RUnlock()
		if err != nil {
			return fmt.Errorf("%s: %s: %w", name, what, err)
		}
		if what != "" {
			s.journal.note("edit "+name, what)
		}
		sleep(raging, between(dice, 0, 2*pause))
	}
	return nil
}

// recover lets the faulty world settle, and gives the clean one the same inputs.
func (s *soak) recover(ctx context.Context) error {
	s.journal.note("round", "the faults have stopped")
	if err := each(ctx, s.workloads, func(ctx context.Context, _ string, load workload) error { return load.mend(ctx, s.faulty) }); err != nil {
		return err
	}
	var err error
	if s.clean.Site == nil {
		err = s.clean.open(ctx, s.workloads, nil)
	} else {
		err = each(ctx, s.workloads, func(ctx context.Context, _ string, load workload) error { return load.write(ctx, s.clean) })
	}
	if err != nil {
		return err
	}
	return errors.Join(s.settle(ctx, s.faulty), s.settle(ctx, s.clean))
}

func (s *soak) settle(ctx context.Context, w *world) error {
	return each(ctx, s.workloads, func(ctx context.Context, name string, load workload) error {
		err := await(ctx, "the "+w.name+" world to settle", func(ctx context.Context) error { return load.settled(ctx, w) })
		s.journal.note("", name+" has settled in the "+w.name+" world")
		return err
	})
}

// each does the same for all workloads at once.
func each(ctx context.Context, workloads map[string]workload, do func(context.Context, string, workload) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for name, load := range workloads {
		group.Go(func() error {
			if err := do(ctx, name, load); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	return group.Wait()
}
