// Package karpenter is the demo's chapter on the Karpenter operator.
package karpenter

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/stage"
)

const (
	namespace = "clusters-aws"
	samples   = "manifests/karpenter/samples/"
)

// Chapter gives a pending pod of a hosted cluster a node through the real Karpenter, and tears the cluster down.
func Chapter() stage.Chapter {
	return stage.Chapter{
		Name:        "karpenter",
		Title:       "Nodes on demand for a hosted cluster on AWS",
		AddToScheme: sim.Kinds,
		Run: func(ctx context.Context, s *stage.Stage) error {
			c := &chapter{Stage: s}
			return stage.InOrder(ctx, c.startHostedCluster, c.install, c.addClass, c.runPod, c.tearDown)
		},
	}
}

type chapter struct {
	*stage.Stage
	hosted *sim.HostedCluster
	// booted holds, by instance ID, the error with which each failed to join, or nil.
	booted sync.Map
}

// showHosted is Show in the hosted cluster.
func (c *chapter) showHosted(ctx context.Context, args ...string) error {
	c.Say("hosted$ kubectl %s", strings.Join(args, " "))
	output, err := c.hosted.Guest.Kubectl(ctx, args...)
	c.Say("%s", output)
	return err
}

func (c *chapter) awaitReady(ctx context.Context, class string) error {
	return c.Check(ctx, "Karpenter finds class "+class+" Ready", func(ctx context.Context) error {
		_, err := c.hosted.Guest.HasReason(ctx, class, v1.ConditionReady, "Ready")
		return err
	})
}

func (c *chapter) addClass(ctx context.Context) error {
	c.Step("The real Karpenter starts from the Deployment written for it. Add a class and a NodePool.")
	if err := c.awaitReady(ctx, "default"); err != nil {
		return err
	}
	if err := c.showHosted(ctx, "apply", "-f", samples+"class.yaml", "-f", samples+"nodepool.yaml"); err != nil {
		return err
	}
	if err := c.awaitReady(ctx, "workers"); err != nil {
		return err
	}
	return c.showHosted(ctx, "get", "openshiftec2nodeclasses")
}

func (c *chapter) runPod(ctx context.Context) error {
	c.Step("Create a pod that no node can take. The instance that Karpenter launches for it is simulated.")
	pod := sim.NewPod("work")
	if err := c.hosted.Guest.Client.Create(ctx, pod); err != nil {
		return err
	}
	var instance sim.Instance
	if err := c.Check(ctx, "an instance fetches its config with the token in its user data, and both its CSRs are approved", func(context.Context) error {
		running := c.hosted.AWS.Running()
		if len(running) != 1 {
			return fmt.Errorf("%d instances run", len(running))
		}
		instance = running[0]
		if failure, over := c.booted.Load(instance.ID); !over || failure != nil {
			return fmt.Errorf("%s has not joined: %v", instance.ID, failure)
		}
		return nil
	}); err != nil {
		return err
	}
	if wanted := sim.AMI(sim.Version, "x86_64"); instance.Image != wanted {
		return fmt.Errorf("the instance has image %s, not the release's %s", instance.Image, wanted)
	}
	c.Say("ok: %s is an %s with %s, the AMI of release %s", instance.ID, instance.Type, instance.Image, sim.Version)
	if err := c.Check(ctx, "the pod runs on it", func(ctx context.Context) error {
		err := c.hosted.Guest.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)
		if err == nil && (pod.Spec.NodeName != instance.Name() || pod.Status.Phase != corev1.PodRunning) {
			err = fmt.Errorf("it is %s on %q", pod.Status.Phase, pod.Spec.NodeName)
		}
		return err
	}); err != nil {
		return err
	}
	return errors.Join(c.showHosted(ctx, "get", "nodeclaims"), c.showHosted(ctx, "get", "csr"))
}

func (c *chapter) tearDown(ctx context.Context) error {
	c.Step("Delete the hosted cluster's control plane. The operator holds it until Karpenter has terminated the instance.")
	if err := c.Show(ctx, "delete", "hostedcontrolplane", c.hosted.Plane.Name, "-n", namespace, "--timeout=2m"); err != nil {
		return err
	}
	if running := c.hosted.AWS.Running(); len(running) > 0 {
		return fmt.Errorf("%d instances outlived their cluster", len(running))
	}
	return c.Check(ctx, "no instance, NodePool, NodeClaim or Node is left, nor anything that the operator wrote beside the control plane", func(ctx context.Context) error {
		inside, insideErr := c.hosted.Guest.Kubectl(ctx, "get", "nodepools,nodeclaims,nodes", "-o", "name")
		beside, besideErr := c.Kubectl(ctx, "get", "deployments,secrets,configmaps,serviceaccounts,roles,rolebindings,podmonitors,controlplanecomponents",
			"-n", namespace, "-o", `jsonpath={.items[?(@.metadata.ownerReferences[0].kind=="HostedControlPlane")].metadata.name}`)
		if left := inside + beside; left != "" {
			return fmt.Errorf("these are left: %s", left)
		}
		return errors.Join(insideErr, besideErr)
	})
}
