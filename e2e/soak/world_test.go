package soak_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/site"
	karpentersim "github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	schedulersim "github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	machinesim "github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

// world is a local cluster with the operators installed from their manifests, each behind a proxy.
type world struct {
	*site.Site
	t    *testing.T
	name string
	// violated ends the soak.
	violated context.CancelCauseFunc

	fronts []*front
	// breakages begins with the restart of the cluster's API server.
	breakages []breakage
	// served is held for writing while an API server is down, which only the operators should meet.
	served sync.RWMutex

	// hosted is the Karpenter operator's cluster.
	hosted *karpentersim.HostedCluster
}

func newWorld(t *testing.T, name string, violated context.CancelCauseFunc) *world {
	t.Helper()
	return &world{t: t, name: name, violated: violated}
}

func (w *world) open(ctx context.Context, workloads map[string]workload, apiServerFlags map[string]string) (err error) {
	w.Site, err = site.Open(ctx, site.Options{
		Cluster: site.Local, Registry: "localhost/nodeworks", Version: "0.0.1-soak", NextVersion: "0.0.2-soak",
		Logs: filepath.Join(logsDir(), w.name), APIServerFlags: apiServerFlags,
		Kinds: slices.Concat(machinesim.Kinds, schedulersim.Kinds, karpentersim.Kinds, runtime.NewSchemeBuilder(numav1.AddToScheme, nrtv1alpha2.AddToScheme)),
	})
	w.t.Cleanup(func() { _ = w.Close() })
	if err != nil {
		return err
	}
	if err := hypershift.Install(ctx, w.Cluster); err != nil {
		return err
	}
	w.breakages = []breakage{w.restartOf("the cluster", w.Cluster), {"compact etcd", w.compact}}
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		operator := w.Operator(name)
		// With no identity of its own, the proxy passes on each pod's token.
		proxy, err := w.addFront(name, w.Cluster, rest.AnonymousClientConfig(w.Config))
		if err != nil {
			return err
		}
		w.RoutePods(operator.Namespace(), proxy.Config())
		w.breakages = append(w.breakages, breakage{"kill the leader of " + name, func(ctx context.Context) error { return w.killLeader(ctx, operator) }})
		if err := workloads[name].prepare(ctx, w); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return each(ctx, workloads, func(ctx context.Context, name string, load workload) error {
		operator := w.Operator(name)
		if err := operator.Install(ctx); err != nil {
			return err
		}
		if w.name == "faulty" {
			if err := operator.Scale(ctx, 2); err != nil {
				return err
			}
		}
		// A CRD may be only moments old.
		return await(ctx, "its inputs to be written", func(ctx context.Context) error { return load.write(ctx, w) })
	})
}

func (w *world) addFront(operator string, cluster *testenv.Cluster, upstream *rest.Config) (*faultproxy.Proxy, error) {
	proxy, err := faultproxy.Start(upstream)
	if err != nil {
		return nil, err
	}
	w.t.Cleanup(proxy.Close)
	w.fronts = append(w.fronts, &front{Proxy: proxy, operator: operator, cluster: cluster, hosted: cluster != w.Cluster})
	return proxy, nil
}

// frontOf returns the proxy between an operator and a cluster.
func (w *world) frontOf(operator string, cluster *testenv.Cluster) *front {
	return w.fronts[slices.IndexFunc(w.fronts, func(f *front) bool { return f.operator == operator && f.cluster == cluster })]
}

// always runs a check over and over until the test ends. Any error is a violation.
func (w *world) always(check func(context.Context) error) {
	ctx := w.t.Context()
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		w.served.RLock()
		defer w.served.RUnlock()
		if err := check(ctx); err != nil {
			w.violated(err)
		}
	}, glance)
}

// put creates or patches an object, after change has made it what it should be.
func put(ctx context.Context, cluster client.Client, object client.Object, change func()) error {
	_, err := controllerutil.CreateOrPatch(ctx, cluster, object, func() error { change(); return nil })
	return err
}

// create leaves an object that exists as it is.
func create(ctx context.Context, cluster client.Client, objects ...client.Object) error {
	var errs []error
	for _, object := range objects {
		errs = append(errs, client.IgnoreAlreadyExists(cluster.Create(ctx, object)))
	}
	return errors.Join(errs...)
}
