package controller_test

import (
	"context"
	"errors"
	"testing"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// plainCluster has nothing of OpenShift but the two CRDs.
var plainCluster *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{AddToScheme: sim.Kinds}, func(cluster *testenv.Cluster) error {
		plainCluster = cluster
		ctx := context.Background()
		return errors.Join(sim.InstallCRDs(ctx, cluster, sim.Default), cluster.Install(ctx, sim.Manifests))
	})
}
