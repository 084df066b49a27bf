package status

import (
	"context"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpenterv1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	schedulerv1 "github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/gather"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// examination is what was read from the cluster, and the report that grows from it.
type examination struct {
	*Report
	cluster  client.Client
	snapshot *installed.Snapshot

	sets           machinev1.MachineSetList
	schedulers     schedulerv1.HostedSchedulerList
	planes         hyperv1.HostedControlPlaneList
	components     hyperv1.ControlPlaneComponentList
	numaOperators  numav1.NUMAResourcesOperatorList
	numaSchedulers numav1.NUMAResourcesSchedulerList
	daemonSets     appsv1.DaemonSetList
	pools          mcfgv1.MachineConfigPoolList

	planesRead, componentsRead, schedulersRead *gather.Outcome
}

func (o *options) examine(ctx context.Context) (*Report, error) {
	cluster, namespace, err := o.connect()
	if err != nil {
		return nil, err
	}
	e := &examination{Report: newReport(), cluster: cluster}
	if o.hostedCluster == "" {
		e.read(ctx, namespace)
	} else {
		e.read(ctx, metav1.NamespaceAll)
	}
	e.checkOperators()
	e.checkMachineSets()
	e.checkHostedSchedulers()
	e.checkNUMA(ctx)
	e.checkPools()
	e.checkComponents()
	if o.hostedCluster != "" && !e.planesRead.Failed() {
		plane, err := installed.FindHostedCluster(e.planes.Items, namespace, o.hostedCluster)
		if err == nil {
			err = e.checkGuest(ctx, plane, *o.guestKubeconfig)
		}
		if err != nil {
			return nil, err
		}
	}
	return e.Report, context.Cause(ctx)
}

// connect also returns the namespace of -n. That of the context is not meant as a limit.
func (o *options) connect() (cluster client.Client, namespace string, err error) {
	if cluster, err = o.env.Client(kinds...); err != nil {
		return nil, "", err
	}
	if err := reach(cluster); err != nil {
		return nil, "", fmt.Errorf("reaching the cluster: %w", err)
	}
	namespace, err = o.env.NamespaceFlag()
	return cluster, namespace, err
}

// reach does the discovery that the first read would, so that a server that is down costs one timeout and one message.
func reach(cluster client.Client) error {
	_, err := cluster.RESTMapper().RESTMapping(corev1.SchemeGroupVersion.WithKind("Pod").GroupKind(), corev1.SchemeGroupVersion.Version)
	return err
}

var kinds = runtime.NewSchemeBuilder(
	corev1.AddToScheme, appsv1.AddToScheme, coordinationv1.AddToScheme, certificatesv1.AddToScheme, machinev1.Install, mcfgv1.Install,
	hyperv1.AddToScheme, schedulerv1.AddToScheme, numav1.AddToScheme, karpenterv1.AddToScheme, karpenter.AddCoreToScheme,
)

// read lists no Node, Machine or topology: the objects above them sum them up.
func (e *examination) read(ctx context.Context, namespace string) {
	reads, in := gather.From(e.cluster), client.InNamespace(namespace)
	e.planesRead = reads.List(ctx, "HostedControlPlanes", &e.planes, in)
	e.componentsRead = reads.List(ctx, "ControlPlaneComponents", &e.components, in, gather.Named(karpenter.ComponentName))
	e.schedulersRead = reads.List(ctx, "HostedSchedulers", &e.schedulers, in)
	needs := map[installed.Operator][]*gather.Outcome{
		installed.MachineSet:    {reads.List(ctx, "MachineSets", &e.sets, in)},
		installed.KubeScheduler: {e.schedulersRead, e.planesRead},
		installed.NUMAResources: {reads.List(ctx, "NUMAResourcesOperators", &e.numaOperators), reads.List(ctx, "NUMAResourcesSchedulers", &e.numaSchedulers)},
		installed.Karpenter:     {e.planesRead, e.componentsRead},
	}
	reads.List(ctx, "DaemonSets", &e.daemonSets)
	reads.List(ctx, "MachineConfigPools", &e.pools)
	e.snapshot = installed.Start(ctx, reads, namespace, installed.Operators()...)
	outcomes := reads.Wait()

	var needed []*gather.Outcome
	for operator, apis := range needs {
		if found, _ := e.snapshot.Installations(operator); len(found) > 0 {
			needed = append(needed, apis...)
		}
	}
	for _, outcome := range outcomes {
		if outcome.Absent() && !slices.Contains(needed, outcome) {
			e.AbsentAPIs = append(e.AbsentAPIs, outcome.What)
		} else {
			e.noteIfUnread(outcome)
		}
	}
}

func (r *Report) noteIfUnread(outcomes ...*gather.Outcome) {
	for _, outcome := range outcomes {
		if outcome.Absent() {
			r.Unread = append(r.Unread, plugin.Gap{What: outcome.What, Cause: plugin.NoCRD})
		} else if outcome.Err != nil {
			r.Unread = append(r.Unread, plugin.Gap{What: outcome.What, Cause: outcome.Err.Error()})
		}
	}
}
