// Package acceptance_test runs the whole chain on real programs: the operator's binary from its shipped
// Deployment, a management cluster that makes and places pods, and kube-scheduler from the objects
// rendered for it, against a second API server as the hosted cluster.
//
// The tests take turns, because a hosted cluster has one Lease for each mode.
package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

const (
	guestNodes = 4
	manifests  = "manifests/kube-scheduler"
)

var (
	management  *testenv.Cluster
	guest       *sim.Guest
	runner      *podrunner.Runner
	credentials sim.Credentials
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(testenv.Patience)
	SetDefaultEventuallyPollingInterval(testenv.PollInterval)
	if err := run(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, m *testing.M) (err error) {
	if management, err = testenv.Start(testenv.Options{AddToScheme: sim.Kinds, APIServerFlags: testenv.WithoutNodeLifecycle}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, management.Stop()) }()
	if guest, err = sim.StartGuest(ctx, guestNodes); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, guest.Stop()) }()
	if credentials, err = sim.NewCredentials(guest.Cluster); err != nil {
		return err
	}

	options, err := sim.SchedulerPods(ctx, guest.Cluster)
	if err != nil {
		return err
	}
	operator := podrunner.Operator(testenv.Binary(sim.OperatorName))
	options.Programs[sim.OperatorCommand] = podrunner.Program{Path: operator.Path, Prepare: func(launch *podrunner.Launch) error {
		launch.Env[cli.EnvName("hand-back-delay")] = "1s"
		return operator.Prepare(launch)
	}}
	runner = podrunner.New(management, options)
	defer runner.Close()
	if err := errors.Join(setUpManagement(ctx), runner.Serve(podrunner.Bound)); err != nil {
		return err
	}
	m.Run()
	return nil
}

// setUpManagement gives the management cluster exactly two zones. The garbage collector starts after
// the CRDs exist, or it would take half a minute to find them.
func setUpManagement(ctx context.Context) error {
	if err := errors.Join(hypershift.Install(ctx, management), management.Install(ctx, manifests)); err != nil {
		return err
	}
	_, managerErr := management.StartControllerManager("--controllers=deployment,replicaset,garbagecollector", "--kube-api-qps=500")
	_, schedulerErr := management.StartScheduler()
	return errors.Join(managerErr, schedulerErr,
		management.Client.Create(ctx, sim.NewNode("management-1", "a")), management.Client.Create(ctx, sim.NewNode("management-2", "b")))
}
