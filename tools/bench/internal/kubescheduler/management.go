// Package kubescheduler measures the kube-scheduler operator, and the scheduler that it configures.
package kubescheduler

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// deploymentName is that of a scheduler in mode Secondary, and of its default profile.
const deploymentName = "nodeworks-scheduler"

// Suites returns the suites.
func Suites() []report.Suite {
	return []report.Suite{
		{Name: "kube-scheduler", Peer: "HyperShift's config", Run: measureBinding},
		{Name: "kube-scheduler-fleet", Run: measureFleet},
	}
}

// management is a cluster with HyperShift's CRD and our manifests.
type management struct {
	*testenv.Cluster
	// proxy sees every request of the operator.
	proxy *faultproxy.Proxy
}

// withManagement runs work on a fresh management cluster.
func withManagement(ctx context.Context, work func(*management) error) (err error) {
	cluster, err := testenv.Start(testenv.Options{AddToScheme: sim.Kinds, CRDs: []*apiextensionsv1.CustomResourceDefinition{testenv.ServiceMonitorCRD()}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := errors.Join(hypershift.Install(ctx, cluster), cluster.Install(ctx, "manifests/kube-scheduler")); err != nil {
		return err
	}
	account, err := cluster.ServiceAccountConfig(ctx, sim.OperatorNamespace, sim.OperatorName)
	if err != nil {
		return err
	}
	proxy, err := faultproxy.Start(account)
	if err != nil {
		return err
	}
	defer proxy.Close()
	return work(&management{Cluster: cluster, proxy: proxy})
}

// startOperator runs the binary under its shipped RBAC, with leader election, probes and metrics on.
func (m *management) startOperator(args ...string) (*testenv.Process, error) {
	kubeconfig, err := m.WriteKubeconfig(m.proxy.Config(), sim.OperatorNamespace)
	if err != nil {
		return nil, err
	}
	return m.StartProcess(testenv.Command{Path: testenv.Binary(sim.OperatorName), Args: append(args,
		"--kubeconfig="+kubeconfig, "--metrics-secure", "--metrics-bind-address=127.0.0.1:0", "--health-addr=127.0.0.1:0",
		"--metrics-cert-dir="+m.Dir,
	)})
}

// optIn creates a hosted control plane and its HostedScheduler.
func (m *management) optIn(ctx context.Context, namespace string, credentials sim.Credentials, spec v1alpha1.HostedSchedulerSpec) error {
	if err := m.Client.Create(ctx, &corev1.Namespace{Name: namespace}); err != nil {
		return err
	}
	if err := sim.CreateControlPlane(ctx, m.Client, hypershift.NewControlPlane(namespace), credentials); err != nil {
		return err
	}
	return m.Client.Create(ctx, &v1alpha1.HostedScheduler{Namespace: namespace, Name: "cluster", Spec: spec})
}
