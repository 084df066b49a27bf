package machineset

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
)

// contender is one of the two controllers.
type contender struct {
	name    string
	command func(*testenv.Cluster, *rest.Config, ...string) (testenv.Command, error)
	account func(context.Context, *testenv.Cluster) (*rest.Config, error)
}

var (
	ours  = contender{name: "ours", command: sim.Ours, account: sim.OperatorConfig}
	stock = contender{name: "stock", command: sim.Stock, account: sim.StockConfig}
)

var creates = faultproxy.On("create", "machines")

// trial is one controller serving one namespace through a proxy.
type trial struct {
	*bench
	namespace  string
	proxy      *faultproxy.Proxy
	controller *testenv.Process
}

func (b *bench) newNamespace(ctx context.Context) (string, error) {
	namespace := &corev1.Namespace{GenerateName: "bench-"}
	err := b.Client.Create(ctx, namespace)
	return namespace.Name, err
}

// start returns once the controller serves the namespace. Each trial elects through a Lease of its own, so none waits for the last.
func (b *bench) start(ctx context.Context, who contender, part, namespace string) (*trial, error) {
	leaseNamespace, namespaceErr := b.newNamespace(ctx)
	account, accountErr := who.account(ctx, b.Cluster)
	if err := errors.Join(namespaceErr, accountErr); err != nil {
		return nil, err
	}
	proxy, err := faultproxy.Start(account)
	if err != nil {
		return nil, err
	}
	t := &trial{bench: b, namespace: namespace, proxy: proxy}
	command, err := who.command(b.Cluster, proxy.Config(), "--namespace="+namespace, "--leader-elect-resource-namespace="+leaseNamespace)
	if who.name == ours.name {
		command.Args = append(command.Args, b.ProfileFlags(part)...)
	}
	if err == nil {
		t.controller, err = b.StartProcess(command)
	}
	if err != nil {
		proxy.Close()
		return nil, err
	}
	if _, err := until(ctx, "the controller to start", func() bool { return strings.Contains(t.controller.Log(), sim.ServingLogLine) }); err != nil {
		t.stop()
		return nil, fmt.Errorf("%w\n%s", err, t.controller.Tail())
	}
	return t, nil
}

func (t *trial) stop() {
	_ = t.controller.Stop() // the figures stand however it ends
	t.proxy.Close()
}

// onFreshSets runs work once the controller has seen that many empty sets, and leaves no Machine behind.
func onFreshSets[T any](ctx context.Context, b *bench, who contender, part string, count int, work func(*trial, []*machinev1.MachineSet) (T, error)) (result T, err error) {
	namespace, err := b.newNamespace(ctx)
	if err != nil {
		return result, err
	}
	sets, err := b.addSets(ctx, namespace, count, 0)
	if err != nil {
		return result, err
	}
	t, err := b.start(ctx, who, part, namespace)
	if err != nil {
		return result, err
	}
	defer func() {
		t.stop()
		err = errors.Join(err, b.Client.DeleteAllOf(ctx, &machinev1.Machine{}, client.InNamespace(namespace)))
	}()
	if err := t.awaitSets(ctx, sets, func(set *machinev1.MachineSet) bool { return set.Status.ObservedGeneration == set.Generation }); err != nil {
		return result, err
	}
	return work(t, sets)
}

func (b *bench) addSets(ctx context.Context, namespace string, count int, replicas int32) ([]*machinev1.MachineSet, error) {
	sets := make([]*machinev1.MachineSet, count)
	return sets, parallel.Each(ctx, 0, count, func(ctx context.Context, i int) error {
		sets[i] = sim.NewSet(b.sample, namespace, fmt.Sprintf("workers-%04d", i), replicas)
		return b.Client.Create(ctx, sets[i])
	})
}

// awaitSets asks for one set at a time, which leaves the API server to the controller.
func (t *trial) awaitSets(ctx context.Context, sets []*machinev1.MachineSet, done func(*machinev1.MachineSet) bool) error {
	for _, set := range sets {
		if err := testenv.Await(ctx, "the status of "+set.Name, func(ctx context.Context) error {
			var stored machinev1.MachineSet
			err := t.Client.Get(ctx, client.ObjectKeyFromObject(set), &stored)
			if err == nil && !done(&stored) {
				err = fmt.Errorf("it is %+v", stored.Status)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// made counts the Machines that the API server has stored for the controller.
func (t *trial) made() int {
	return t.proxy.Count(func(r faultproxy.Request) bool { return creates(r) && r.Code == http.StatusCreated })
}

// until returns when it first saw done. It looks more often than testenv.Await, whose interval would show in the figures.
func until(ctx context.Context, what string, done func() bool) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*testenv.Patience)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return time.Time{}, fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
	return time.Now(), nil
}
