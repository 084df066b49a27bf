package status

import (
	"fmt"
	"slices"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	schedulerv1 "github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

func (e *examination) checkOperators() {
	for _, name := range installed.Operators() {
		operator := Operator{Name: name, Lead: e.snapshot.Lead(name)}
		var known bool
		if operator.Installations, known = e.snapshot.Installations(name); known || len(operator.Installations) > 0 {
			operator.Installed = new(len(operator.Installations) > 0)
		}
		// HyperShift's Deployments take no Lease, and are judged with their hosted clusters.
		own := slices.DeleteFunc(slices.Clone(operator.Installations), func(i installed.Installation) bool { return i.Method == installed.HyperShift })
		for _, installation := range own {
			e.checkInstallation(installation)
		}
		if operator.Leader == installed.Nobody && (len(own) > 0 || e.hasWorkFor(name)) {
			e.fault(Finding{Object{Kind: "Operator", Name: string(name)}, reasonNoLeader, operator.Evidence, e.fixForNoLeader(name, len(own) > 0)})
		}
		operator.HostedClusters = e.checkHostedLeads(name)
		e.Operators = append(e.Operators, operator)
	}
}

func (e *examination) fixForNoLeader(operator installed.Operator, isInstalled bool) string {
	switch {
	case operator == installed.NUMAResources && e.snapshot.StockNUMAOperator() != nil:
		return "Get the stock operator's pod running, or take over from it"
	case isInstalled:
		return "Wait for a replica to take the Lease. If none does, read the log of the operator's pods"
	}
	return "Install the operator, or bring back the stock component"
}

func (e *examination) checkInstallation(i installed.Installation) {
	object := Object{Kind: "Deployment", Namespace: i.Namespace, Name: i.Deployment}
	if i.Replicas == 0 {
		e.notice(Finding{object, reasonScaledToZero, "the operator is installed, but has no replicas", "Scale it up when you want it to work"})
	} else if i.ReadyReplicas < i.Replicas {
		e.fault(Finding{
			object, reasonPodsNotReady, fmt.Sprintf("%d of the operator's %d pods are ready", i.ReadyReplicas, i.Replicas),
			fmt.Sprintf("See why with: kubectl -n %s describe pods", i.Namespace),
		})
	}
}

// hasWorkFor reports whether objects wait for an operator, installed or not. Karpenter's are judged by hosted cluster.
func (e *examination) hasWorkFor(operator installed.Operator) bool {
	switch operator {
	case installed.MachineSet:
		return len(e.sets.Items) > 0
	case installed.KubeScheduler:
		return len(e.schedulers.Items) > 0
	case installed.NUMAResources:
		return len(e.numaOperators.Items)+len(e.numaSchedulers.Items) > 0
	default:
		return false
	}
}

func (e *examination) checkHostedLeads(operator installed.Operator) []HostedLead {
	var leads []HostedLead
	for i := range e.planes.Items {
		var lead installed.Lead
		switch plane := &e.planes.Items[i]; {
		case operator == installed.KubeScheduler:
			lead = e.snapshot.SchedulerLead(plane)
			e.checkSchedulerLead(plane, lead)
		case operator == installed.Karpenter && karpenter.EnabledOn(plane):
			lead = e.snapshot.KarpenterLead(plane)
			e.checkHostedLead(plane, karpenter.OperatorName, lead)
		default:
			continue
		}
		leads = append(leads, HostedLead{installed.HostedClusterOf(&e.planes.Items[i]).String(), lead})
	}
	return leads
}

func (e *examination) checkSchedulerLead(plane *hyperv1.HostedControlPlane, lead installed.Lead) {
	if plane.DeletionTimestamp != nil {
		return
	}
	asked := slices.ContainsFunc(e.schedulers.Items, func(s schedulerv1.HostedScheduler) bool { return s.Namespace == plane.Namespace })
	// HyperShift's scheduler in a cluster that never opted in is HyperShift's to report.
	if asked || hcp.ScaledDown(plane, scheduler.ComponentName) {
		e.checkHostedLead(plane, scheduler.ComponentName, lead)
	}
	if lead.Leader == installed.Ours && !asked && !e.schedulersRead.Failed() {
		e.notice(Finding{
			Object{Kind: "Deployment", Namespace: plane.Namespace, Name: scheduler.TakeoverName},
			reasonLeftRunning,
			"it has no HostedScheduler, and keeps scheduling until HyperShift's scheduler is back", "Hand back, or create the HostedScheduler again",
		})
	}
}

func (e *examination) checkHostedLead(plane *hyperv1.HostedControlPlane, component string, lead installed.Lead) {
	if lead.Leader != installed.Nobody {
		return
	}
	fix := fmt.Sprintf("See why with: kubectl -n %s describe deployment %s", plane.Namespace, component)
	if hcp.ScaledDown(plane, component) {
		fix = fmt.Sprintf("If it lasts, get ours running, or hand back: remove %s from the HostedCluster's annotation %s", component, hcp.DebugDeploymentsAnnotation)
	}
	e.fault(Finding{objectOf(hcp.GroupVersionKind.Kind, plane), reasonNoLeader, fmt.Sprintf("no %s is at work: %s", component, lead.Evidence), fix})
}
