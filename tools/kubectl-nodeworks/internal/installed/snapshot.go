package installed

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/gather"
)

// leaseNames are the Leases that our operators take. That of machineset is stock's too.
var leaseNames = map[Operator]string{
	MachineSet: machineset.LeaseName, KubeScheduler: scheduler.OperatorName, NUMAResources: presence.OwnLease, Karpenter: karpenter.OperatorName,
}

// Snapshot is what a cluster says of some operators at one moment.
type Snapshot struct {
	now time.Time

	ours        deployments
	leases      map[Operator]*leases
	stockNUMA   deployments
	stockLeases leases

	stockSchedulers, takeoverSchedulers deployments
	stockKarpenter                      deployments
	stockKarpenterPods                  metav1.PartialObjectMetadataList
	podsRead                            *gather.Outcome
}

type deployments struct {
	appsv1.DeploymentList
	read *gather.Outcome
}

type leases struct {
	coordinationv1.LeaseList
	read *gather.Outcome
}

// Read takes a snapshot of the operators named, and fails unless it can read all that this takes.
// The reader must know the kinds of apps/v1 and coordination.k8s.io/v1.
func Read(ctx context.Context, reader client.Reader, operators ...Operator) (*Snapshot, error) {
	reads := gather.From(reader)
	snapshot := Start(ctx, reads, metav1.NamespaceAll, operators...)
	for _, outcome := range reads.Wait() {
		if outcome.Failed() {
			return nil, fmt.Errorf("reading %s: %w", outcome.What, outcome.Err)
		}
	}
	return snapshot, nil
}

// Start begins a snapshot that is usable after reads.Wait, even if some reads failed. It answers only for the
// operators named. A namespace limits the hosted control planes; our operators are looked for everywhere.
func Start(ctx context.Context, reads *gather.Reads, namespace string, operators ...Operator) *Snapshot {
	s := &Snapshot{now: time.Now(), leases: map[Operator]*leases{}}
	listDeployments := func(into *deployments, name, namespace string) {
		into.read = reads.List(ctx, "Deployments named "+name, &into.DeploymentList, gather.Named(name), client.InNamespace(namespace))
	}
	listLeases := func(into *leases, name string) {
		into.read = reads.List(ctx, "Leases named "+name, &into.LeaseList, gather.Named(name))
	}
	s.ours.read = reads.List(ctx, "the operators' Deployments", &s.ours.DeploymentList, client.MatchingLabels{workload.PartOfLabel: workload.Project})
	for _, operator := range operators {
		s.leases[operator] = &leases{}
		listLeases(s.leases[operator], leaseNames[operator])
	}
	if slices.Contains(operators, NUMAResources) {
		listDeployments(&s.stockNUMA, presence.StockDeployment, metav1.NamespaceAll)
		listLeases(&s.stockLeases, presence.StockLease)
	}
	if slices.Contains(operators, KubeScheduler) {
		listDeployments(&s.stockSchedulers, scheduler.ComponentName, namespace)
		listDeployments(&s.takeoverSchedulers, scheduler.TakeoverName, namespace)
	}
	if slices.Contains(operators, Karpenter) {
		listDeployments(&s.stockKarpenter, karpenter.OperatorName, namespace)
		podLabels, podFields := karpenter.StockPods()
		s.stockKarpenterPods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
		s.podsRead = reads.List(ctx, "pods of HyperShift's "+karpenter.OperatorName, &s.stockKarpenterPods,
			&client.ListOptions{Namespace: namespace, LabelSelector: podLabels, FieldSelector: podFields})
	}
	return s
}

// Installations returns where an operator is installed. known is false if that could not be read.
func (s *Snapshot) Installations(operator Operator) (found []Installation, known bool) {
	for i := range s.ours.Items {
		if deployment := &s.ours.Items[i]; deployment.Labels[nameLabel] == string(operator)+"-operator" {
			found = append(found, newInstallation(deployment, File))
		}
	}
	if operator == Karpenter {
		for i := range s.stockKarpenter.Items {
			// Our own Deployment has the same name.
			if deployment := &s.stockKarpenter.Items[i]; !workload.IsFromOurManifests(deployment) && karpenter.RunsOurImage(deployment) {
				found = append(found, newInstallation(deployment, HyperShift))
			}
		}
	}
	return found, !s.ours.read.Failed()
}

// in returns an empty Deployment for a namespace that has none.
func (d *deployments) in(namespace string) *appsv1.Deployment {
	for i := range d.Items {
		if d.Items[i].Namespace == namespace {
			return &d.Items[i]
		}
	}
	return &appsv1.Deployment{}
}
