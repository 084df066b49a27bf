package command_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// openShift has what the stock controller needs. It has one Lease, so its tests take turns.
var openShift *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{AddToScheme: sim.Kinds}, func(cluster *testenv.Cluster) error {
		openShift = cluster
		ctx := context.Background()
		return errors.Join(sim.InstallCRDs(ctx, cluster, sim.Default), sim.PrepareOpenShift(ctx, cluster), cluster.Install(ctx, sim.Manifests))
	})
}

type site struct {
	*WithT
	*testenv.Cluster
	t   *testing.T
	ctx context.Context
}

func on(t *testing.T, cluster *testenv.Cluster) *site {
	t.Helper()
	s := &site{WithT: NewWithT(t), Cluster: cluster, t: t, ctx: t.Context()}
	s.Expect(s.Client.DeleteAllOf(s.ctx, &coordinationv1.Lease{}, client.InNamespace(machineset.StockNamespace))).To(Succeed())
	return s
}

// controller is a running program, and the proxy that shows what it asks of the API server.
type controller struct {
	*testenv.Process
	proxy *faultproxy.Proxy
}

func (s *site) startOurs(args ...string) controller {
	account, err := sim.OperatorConfig(s.ctx, s.Cluster)
	s.Expect(err).NotTo(HaveOccurred())
	proxy, err := faultproxy.Start(account)
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(func() {
		proxy.Close()
		s.Expect(proxy.Requests(faultproxy.Forbidden)).To(BeEmpty(), "the shipped RBAC must cover every request")
	})
	command, err := sim.Ours(s.Cluster, proxy.Config(), args...)
	s.Expect(err).NotTo(HaveOccurred())
	return controller{s.StartForTest(s.t, command), proxy}
}

func (s *site) addSet(namespace, name string, replicas int32) *machinev1.MachineSet {
	sample, err := sim.Sample()
	s.Expect(err).NotTo(HaveOccurred())
	set := sim.NewSet(sample, namespace, name, replicas)
	s.Expect(s.Client.Create(s.ctx, set)).To(Succeed())
	return set
}

func (s *site) replicasOf(set *machinev1.MachineSet) func() (int32, error) {
	return func() (int32, error) {
		var live machinev1.MachineSet
		err := s.Client.Get(s.ctx, client.ObjectKeyFromObject(set), &live)
		return live.Status.Replicas, err
	}
}

func (s *site) leaseIn(namespace string) func() (coordinationv1.LeaseSpec, error) {
	return func() (coordinationv1.LeaseSpec, error) {
		var lease coordinationv1.Lease
		err := s.Client.Get(s.ctx, client.ObjectKey{Namespace: namespace, Name: machineset.LeaseName}, &lease)
		return lease.Spec, err
	}
}

func heldByUsFor(seconds int32) OmegaMatcher {
	return And(HaveField("HolderIdentity", HaveValue(HavePrefix("nodeworks_"))), HaveField("LeaseDurationSeconds", HaveValue(Equal(seconds))))
}
