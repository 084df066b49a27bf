// Package machineset is the demo's chapter on the MachineSet operator.
package machineset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/stage"
)

// Chapter scales an installer's set up, and down again by the Machine that the autoscaler chose.
func Chapter() stage.Chapter {
	return stage.Chapter{
		Name:        "machineset",
		Title:       "MachineSets",
		AddToScheme: sim.Kinds,
		Run: func(ctx context.Context, s *stage.Stage) (err error) {
			c := &chapter{Stage: s}
			if c.set, err = sim.Sample(); err != nil {
				return err
			}
			return stage.InOrder(ctx, c.install, c.applySet, c.scaleUp, c.removeMarked)
		},
	}
}

type chapter struct {
	*stage.Stage
	set *machinev1.MachineSet
}

func (c *chapter) install(ctx context.Context) error {
	c.Step("Install OpenShift's two CRDs and %s, whose operator runs from that Deployment. A stand-in provides the Nodes.", sim.Manifests)
	if err := errors.Join(sim.InstallCRDs(ctx, c.Cluster, sim.Default), c.Install(ctx, sim.Manifests),
		c.Client.Create(ctx, &corev1.Namespace{Name: c.set.Namespace})); err != nil {
		return err
	}
	c.Background(ctx, func(ctx context.Context) error { return sim.RunProvider(ctx, c.Config, c.set.Namespace) })
	// It offers no room, so only a pinned pod runs on it.
	node := &corev1.Node{
		Name: "control-plane", Labels: map[string]string{"node-role.kubernetes.io/control-plane": ""},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	programs := map[string]podrunner.Program{"/usr/bin/" + sim.OperatorName: podrunner.Operator(testenv.Binary(sim.OperatorName))}
	return errors.Join(c.AddNode(ctx, node, podrunner.Options{Programs: programs}), c.Pin(ctx, sim.OperatorNamespace, sim.OperatorName, node.Name))
}

func (c *chapter) applySet(ctx context.Context) error {
	c.Step("Apply a MachineSet as the OpenShift installer writes one for AWS.")
	if err := c.Show(ctx, "apply", "-f", sim.SampleFile); err != nil {
		return err
	}
	return c.awaitReady(ctx, 1)
}

func (c *chapter) scaleUp(ctx context.Context) error {
	c.Step("Scale it up through /scale.")
	if err := c.scale(ctx, 4); err != nil {
		return err
	}
	return errors.Join(c.Show(ctx, "get", "machinesets", "-n", c.set.Namespace), c.Show(ctx, "get", "nodes"))
}

func (c *chapter) removeMarked(ctx context.Context) error {
	c.Step("Mark one Machine as the cluster autoscaler does, ask what scaling down by one would do, and do it.")
	before, err := c.machineNames(ctx)
	if err != nil {
		return err
	}
	marked := before[2] // unmarked, the first by name would go
	annotate := []string{"annotate", "machine", marked, "-n", c.set.Namespace}
	for _, annotation := range planner.DeleteAnnotations() {
		annotate = append(annotate, annotation+"="+time.Now().UTC().Format(time.RFC3339))
	}
	plan := []string{"machineset", "plan", c.set.Name, "-n", c.set.Namespace, "--replicas=3"}
	if err := errors.Join(c.Show(ctx, annotate...), c.ShowPlugin(ctx, 0, plan, marked), c.scale(ctx, 3)); err != nil {
		return err
	}
	survivors := slices.Delete(before, 2, 3)
	if err := c.Check(ctx, "exactly "+marked+" went", func(ctx context.Context) error {
		left, err := c.machineNames(ctx)
		if err == nil && !slices.Equal(left, survivors) {
			err = fmt.Errorf("the Machines are %v", left)
		}
		return err
	}); err != nil {
		return err
	}
	return errors.Join(c.Show(ctx, "get", "nodes"), c.Show(ctx, "events", "-n", c.set.Namespace, "--for", "machineset/"+c.set.Name))
}

func (c *chapter) scale(ctx context.Context, replicas int) error {
	if err := c.Show(ctx, "scale", "machineset", c.set.Name, "-n", c.set.Namespace, "--replicas="+strconv.Itoa(replicas)); err != nil {
		return err
	}
	return c.awaitReady(ctx, replicas)
}

func (c *chapter) awaitReady(ctx context.Context, count int) error {
	return c.Check(ctx, fmt.Sprintf("Machines: %d, each with a Ready Node", count), func(ctx context.Context) error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(c.set), c.set); err != nil {
			return err
		}
		if status := c.set.Status; int(status.Replicas) != count || int(status.ReadyReplicas) != count {
			return fmt.Errorf("%d of %d are Ready", status.ReadyReplicas, status.Replicas)
		}
		return nil
	})
}

// machineNames is in order of name, as the API server lists them.
func (c *chapter) machineNames(ctx context.Context) ([]string, error) {
	var machines machinev1.MachineList
	err := c.Client.List(ctx, &machines, client.InNamespace(c.set.Namespace))
	var names []string
	for i := range machines.Items {
		names = append(names, machines.Items[i].Name)
	}
	return names, err
}
