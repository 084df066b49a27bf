// Package machineset measures the MachineSet operator beside machine-api-operator's controller.
package machineset

import (
	"context"
	"errors"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// bench is the one API server on which stock and ours take turns.
type bench struct {
	*testenv.Cluster
	*report.Run
	sample *machinev1.MachineSet
}

type part func(*bench, context.Context) error

// Suites returns the suites.
func Suites() []report.Suite {
	return []report.Suite{
		suite("machineset", (*bench).oneLargeSet, (*bench).manySets, (*bench).lateWatch),
		suite("machineset-start", (*bench).largeCluster),
		suite("machineset-shapes", (*bench).tinySets, (*bench).orphans, (*bench).hugeSet),
	}
}

func suite(name string, parts ...part) report.Suite {
	return report.Suite{Name: name, Peer: "Stock", Run: func(ctx context.Context, run *report.Run) (err error) {
		b := &bench{Run: run}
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
		for _, measure := range parts {
			if err := measure(b, ctx); err != nil {
				return err
			}
		}
		return nil
	}}
}
