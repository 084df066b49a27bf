// Package karpenter measures the Karpenter operator. HyperShift's own is not run, so the peer's
// column is what its source does, not a measurement.
package karpenter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const (
	peer     = "HyperShift's, by its source"
	restTime = 15 * time.Second
)

// rig is a management cluster on which the operator's binary runs under its shipped RBAC, with leader election, probes and metrics on.
type rig struct {
	*testenv.Cluster
	*sim.Outside
	run      *report.Run
	operator *testenv.Process
	// proxies see every request of the operator, to any cluster.
	proxies  []*faultproxy.Proxy
	cleanups []func()
}

// Suites returns the suites.
func Suites() []report.Suite {
	suite := func(name string, work func(*rig, context.Context) error) report.Suite {
		return report.Suite{Name: name, Peer: peer, Run: func(ctx context.Context, run *report.Run) error { return withRig(ctx, run, work) }}
	}
	return []report.Suite{
		suite("karpenter", (*rig).measureOneCluster), suite("karpenter-fleet", (*rig).measureFleet), suite("karpenter-classes", (*rig).measureClasses),
	}
}

// withRig runs work on a fresh rig.
func withRig(ctx context.Context, run *report.Run, work func(*rig, context.Context) error) (err error) {
	r := &rig{run: run}
	if r.Outside, err = sim.StartOutside(); err != nil {
		return err
	}
	defer r.Close()
	if r.Cluster, err = testenv.Start(testenv.Options{AddToScheme: sim.Kinds}); err != nil {
		return err
	}
	defer func() {
		if r.operator != nil {
			_ = r.operator.Stop() // the figures stand however it ends
		}
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
		err = errors.Join(err, r.Stop())
	}()
	if err := errors.Join(hypershift.Install(ctx, r.Cluster), r.Install(ctx, "manifests/karpenter")); err != nil {
		return err
	}
	if err := r.startOperator(ctx); err != nil {
		return err
	}
	if err := work(r, ctx); err != nil {
		return fmt.Errorf("%w\n%s", err, r.operator.Tail())
	}
	return nil
}

func (r *rig) through(identity *rest.Config) (*rest.Config, error) {
	proxy, err := faultproxy.Start(identity)
	if err != nil {
		return nil, err
	}
	r.proxies, r.cleanups = append(r.proxies, proxy), append(r.cleanups, proxy.Close)
	return proxy.Config(), nil
}

func (r *rig) startOperator(ctx context.Context) error {
	account, err := r.ServiceAccountConfig(ctx, sim.OperatorNamespace, sim.OperatorName)
	if err != nil {
		return err
	}
	if account, err = r.through(account); err != nil {
		return err
	}
	kubeconfig, err := r.WriteKubeconfig(account, sim.OperatorNamespace)
	if err != nil {
		return err
	}
	command := testenv.Command{Path: testenv.Binary(sim.OperatorName), Args: append(r.run.ProfileFlags("operator"),
		"--kubeconfig="+kubeconfig, "--metrics-secure", "--metrics-bind-address=127.0.0.1:0", "--health-addr=127.0.0.1:0", "--metrics-cert-dir="+r.Dir,
	), Env: []string{"HOME=" + r.Dir}}
	for name, value := range r.AWS.Environment() {
		command.Env = append(command.Env, name+"="+value)
	}
	r.operator, err = r.StartProcess(command)
	return err
}

// addCluster hands a new hosted cluster over, and returns it with its default class once that is published.
func (r *rig) addCluster(ctx context.Context, name string) (_ *sim.HostedCluster, class *v1.OpenshiftEC2NodeClass, err error) {
	hosted := &sim.HostedCluster{Outside: r.Outside, Management: r.Cluster, Namespace: "clusters-" + name}
	if hosted.Guest, err = sim.StartGuest(ctx); err != nil {
		return nil, nil, err
	}
	r.cleanups = append(r.cleanups, func() { _ = hosted.Guest.Stop() }) // the figures stand whatever becomes of it
	if hosted.OperatorAccess, err = r.through(hosted.Guest.Operator); err != nil {
		return nil, nil, err
	}
	if err := r.Client.Create(ctx, &corev1.Namespace{Name: hosted.Namespace}); err != nil {
		return nil, nil, err
	}
	if err := hosted.Create(ctx); err != nil {
		return nil, nil, err
	}
	r.cleanups = append(r.cleanups, hosted.Ignition.Close)
	if err := hosted.ScaleDownStock(ctx, true); err != nil {
		return nil, nil, err
	}
	class, err = awaitPublished(ctx, hosted.Guest, "default")
	return hosted, class, err
}

func awaitPublished(ctx context.Context, guest *sim.Guest, name string) (class *v1.OpenshiftEC2NodeClass, err error) {
	err = testenv.Await(ctx, "class "+name, func(ctx context.Context) (err error) {
		class, err = guest.HasReason(ctx, name, v1.ConditionConfigPublished, v1.ReasonAsExpected)
		return err
	})
	return class, err
}

func (r *rig) writes() (count int) {
	for _, proxy := range r.proxies {
		count += proxy.Count(faultproxy.Writes)
	}
	return count
}

func (r *rig) measureRest(ctx context.Context) error {
	// Node counts and events are sent a little later.
	if err := pause(ctx, 3*time.Second); err != nil {
		return err
	}
	before := r.writes()
	err := pause(ctx, restTime)
	writes := r.writes() - before
	r.run.Add(report.Row{Work: fmt.Sprintf("API writes in %s at rest", restTime), Ours: strconv.Itoa(writes), Target: "0", Missed: writes > 0, AtAnySize: true})
	return err
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
