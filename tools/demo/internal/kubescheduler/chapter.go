// Package kubescheduler is the demo's chapter on the kube-scheduler operator.
package kubescheduler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/stage"
)

const (
	namespace = "clusters-demo"
	ours      = "nodeworks-scheduler"
	// size is the number of the hosted cluster's nodes, and of the pods placed each time.
	size = 4
	// The number of nodes that the pods end up on.
	spread, packed = size, 1
)

// Chapter opts a hosted cluster in, switches its profile, and shows where the real scheduler puts pods.
func Chapter() stage.Chapter {
	return stage.Chapter{
		Name:        "kube-scheduler",
		Title:       "A scheduler that a hosted cluster can tune",
		AddToScheme: sim.Kinds,
		Run: func(ctx context.Context, s *stage.Stage) error {
			c := &chapter{Stage: s, object: &v1alpha1.HostedScheduler{Namespace: namespace, Name: "cluster"}}
			return stage.InOrder(ctx, c.startHostedCluster, c.install, c.optIn, c.switchProfile, c.refuseBadInput, c.mendInput)
		},
	}
}

type chapter struct {
	*stage.Stage
	guest  *sim.Guest
	object *v1alpha1.HostedScheduler
}

func (c *chapter) optIn(ctx context.Context) error {
	c.Step("Opt the hosted cluster in with an empty HostedScheduler. A real kube-scheduler starts from the objects written for it.")
	if err := c.Show(ctx, "apply", "-n", namespace, "-f", "manifests/kube-scheduler/samples/minimal.yaml"); err != nil {
		return err
	}
	if err := c.awaitRollout(ctx); err != nil {
		return err
	}
	if err := c.Show(ctx, "get", "hostedschedulers,deployments", "-n", namespace); err != nil {
		return err
	}
	return c.place(ctx, ours, spread, "LowNodeUtilization, the default, spreads pods")
}

func (c *chapter) switchProfile(ctx context.Context) error {
	c.Step("Switch its profile to HighNodeUtilization.")
	if err := c.Show(ctx, "patch", "hostedscheduler", c.object.Name, "-n", namespace, "--type=merge",
		"-p", `{"spec":{"profiles":[{"name":"`+ours+`","preset":"HighNodeUtilization"}]}}`); err != nil {
		return err
	}
	if err := c.awaitRollout(ctx); err != nil {
		return err
	}
	if err := c.place(ctx, ours, packed, "the same pods are now packed on one node"); err != nil {
		return err
	}
	return c.place(ctx, corev1.DefaultSchedulerName, spread, "HyperShift's scheduler runs beside it as before")
}

func (c *chapter) refuseBadInput(ctx context.Context) error {
	c.Step("Give the control plane a cipher list that kube-scheduler would exit on.")
	if err := c.Show(ctx, "patch", "hostedcontrolplane", "demo", "-n", namespace, "--type=merge", "-p",
		`{"spec":{"configuration":{"apiServer":{"tlsSecurityProfile":{"type":"Custom","custom":`+
			`{"minTLSVersion":"VersionTLS12","ciphers":["ECDHE-RSA-AES256-GCM-SHA384"]}}}}}}`); err != nil {
		return err
	}
	if err := c.Check(ctx, "the operator refuses it and says why", func(ctx context.Context) error {
		return sim.HasReason(ctx, c.Client, c.object, v1alpha1.ReasonInvalidInput)
	}); err != nil {
		return err
	}
	if err := c.ShowPlugin(ctx, cli.ExitNo, []string{"status"}, v1alpha1.ReasonInvalidInput, "tlsSecurityProfile"); err != nil {
		return err
	}
	return c.place(ctx, ours, packed, "the running scheduler is untouched")
}

// mendInput also leaves a healthy cluster to those who keep it.
func (c *chapter) mendInput(ctx context.Context) error {
	c.Step("Take that list back.")
	if err := c.Show(ctx, "patch", "hostedcontrolplane", "demo", "-n", namespace, "--type=merge", "-p", `{"spec":{"configuration":{"apiServer":null}}}`); err != nil {
		return err
	}
	return c.awaitRollout(ctx)
}

func (c *chapter) awaitRollout(ctx context.Context) error {
	return c.Check(ctx, "the HostedScheduler is Ready", func(ctx context.Context) error {
		if err := sim.HasReason(ctx, c.Client, c.object, v1alpha1.ReasonAsExpected); err != nil {
			return err
		}
		var pods corev1.PodList
		if err := c.Client.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels{"app": ours}); err != nil {
			return err
		}
		if len(pods.Items) != 1 {
			return errors.New("the previous pod has yet to stop")
		}
		return nil
	})
}

// place gives a scheduler some pods, and checks how many nodes they land on.
func (c *chapter) place(ctx context.Context, schedulerName string, wantNodes int, claim string) error {
	perNode, err := c.guest.Place(ctx, schedulerName, size)
	if err != nil {
		return err
	}
	var counts []string
	for _, node := range slices.Sorted(maps.Keys(perNode)) {
		counts = append(counts, fmt.Sprintf("%d on %s", perNode[node], node))
	}
	c.Say("%d pods with schedulerName %s: %s", size, schedulerName, strings.Join(counts, ", "))
	if len(perNode) != wantNodes {
		return fmt.Errorf("the pods are on %d nodes, not %d", len(perNode), wantNodes)
	}
	c.Say("ok: %s", claim)
	return nil
}
