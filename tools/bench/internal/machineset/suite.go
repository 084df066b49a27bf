// Package machineset measures the MachineSet operator beside machine-api-operator's controller.
package machineset

import (
	"context"
	"errors"
	"flag"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// bench is the one API server on which stock and ours take turns.
type bench struct {
	*testenv.Cluster
	sample *machinev1.MachineSet
	table  *report.Table
	rounds int
	// size multiplies the number of Machines, or of sets where a row has many.
	size float64
}

// Suite returns the suite, and adds its flags.
func Suite(flags *flag.FlagSet) report.Suite {
	b := &bench{}
	flags.IntVar(&b.rounds, "machineset-rounds", 3, "How often each controller does each piece of work. The median counts.")
	flags.Float64Var(&b.size, "machineset-size", 1, "Factor on the size of the work. The targets are for 1.")
	return report.Suite{Name: "machineset", Peer: "Stock", Run: b.run}
}

func (b *bench) run(ctx context.Context, table *report.Table) (err error) {
	if b.rounds < 1 || b.size <= 0 {
		return errors.New("-machineset-rounds and -machineset-size must be above 0")
	}
	b.table = table
	if b.sample, err = sim.Sample(); err != nil {
		return err
	}
	if b.Cluster, err = testenv.Start(testenv.Options{AddToScheme: sim.Kinds}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Stop()) }()
	if err := errors.Join(sim.InstallCRDs(ctx, b.Cluster, sim.Default), sim.PrepareOpenShift(ctx, b.Cluster), b.Install(ctx, sim.Manifests)); err != nil {
		return err
	}
	// The large cluster comes last, because Nodes have no namespace.
	for _, rows := range []func(context.Context) error{b.oneLargeSet, b.manySets, b.lateWatch, b.largeCluster} {
		if err := rows(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) sized(count int) int { return max(1, int(float64(count)*b.size)) }

func (b *bench) target(factor float64) float64 {
	if b.size != 1 {
		return 0
	}
	return factor
}

// inTurn runs work on stock and on ours alternately, and returns each one's results.
func inTurn[T any](rounds int, work func(contender) (T, error)) (ofStock, ofOurs []T, err error) {
	for range rounds {
		theirs, err := work(stock)
		if err != nil {
			return nil, nil, fmt.Errorf("stock: %w", err)
		}
		mine, err := work(ours)
		if err != nil {
			return nil, nil, fmt.Errorf("ours: %w", err)
		}
		ofStock, ofOurs = append(ofStock, theirs), append(ofOurs, mine)
	}
	return ofStock, ofOurs, nil
}
