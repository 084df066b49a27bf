package nodegroups

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/brief"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// status reports the pass. Without a plan nothing was changed, so the lists stay as they were.
func (p *pass) status(forwardPoolConditions bool) numav1.NUMAResourcesOperatorStatus {
	status := *p.instance.Status.DeepCopy()
	paused, retained := condition.Unknown(numav1.ConditionMachineConfigPoolPaused), condition.Unknown(numav1.ConditionLegacyPolicyRetained)
	if p.plan != nil {
		paused, retained = p.plan.pausedCondition(), p.plan.retainedCondition()
		status.MachineConfigPools = p.plan.poolStatuses(forwardPoolConditions)
		status.DaemonSets, status.NodeGroups = nil, nil
		for _, pool := range p.rolledOut {
			name, _ := rte.DaemonSetNamespacedNameFromObject(pool.daemonSet)
			status.DaemonSets = append(status.DaemonSets, name)
			status.NodeGroups = append(status.NodeGroups, numav1.NodeGroupStatus{PoolName: pool.Name, DaemonSet: name, Config: pool.group.DefaultedConfig()})
		}
		status.RelatedObjects = p.plan.relatedObjects()
	}
	usable := condition.Unknown(numav1.ConditionNodeTopologyUsable)
	if p.survey != nil {
		usable = p.survey.condition()
	}
	status.Conditions = condition.Merge(status.Conditions, append(p.Conditions(), paused, usable, retained), p.instance.Generation)
	return status
}

func (p *Plan) pausedCondition() metav1.Condition {
	var names []string
	for _, pool := range p.pools {
		if pool.MachineConfigPool != nil && pool.MachineConfigPool.Spec.Paused {
			names = append(names, pool.Name)
		}
	}
	if len(names) == 0 {
		return condition.New(numav1.ConditionMachineConfigPoolPaused, false, "", "")
	}
	return condition.New(numav1.ConditionMachineConfigPoolPaused, true, "", "no MachineConfig is added to or removed from these paused pools: "+someOf(names))
}

func (p *Plan) retainedCondition() metav1.Condition {
	if len(p.retained) == 0 {
		return condition.New(numav1.ConditionLegacyPolicyRetained, false, "", "")
	}
	return condition.New(numav1.ConditionLegacyPolicyRetained, true, "", fmt.Sprintf(
		"no exporter needs MachineConfig %s any more; deleting one reboots its pool, so do that when it suits you", someOf(p.retained)))
}

func (p *Plan) poolStatuses(forwardConditions bool) []numav1.MachineConfigPool {
	var statuses []numav1.MachineConfigPool
	for _, pool := range p.pools {
		if pool.MachineConfigPool == nil {
			continue
		}
		status := numav1.MachineConfigPool{Name: pool.Name, Config: new(pool.group.DefaultedConfig())}
		if forwardConditions {
			for _, c := range pool.MachineConfigPool.Status.Conditions {
				status.Conditions = append(status.Conditions, numav1.PoolCondition{
					Type: string(c.Type), Status: string(c.Status), LastTransitionTime: c.LastTransitionTime, Reason: c.Reason, Message: c.Message,
				})
			}
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func (p *Plan) relatedObjects() []numav1.RelatedObject {
	related := []numav1.RelatedObject{
		{Resource: "namespaces", Name: p.namespace},
		{Group: mcfgv1.GroupName, Resource: "kubeletconfigs"},
		{Group: mcfgv1.GroupName, Resource: "machineconfigs"},
		{Group: "topology.node.k8s.io", Resource: "noderesourcetopologies"},
	}
	for _, pool := range p.pools {
		related = append(related, numav1.RelatedObject{Group: "apps", Resource: "daemonsets", Namespace: p.namespace, Name: pool.daemonSet.Name})
	}
	return related
}

// someOf sorts the names, so that a message stays the same from one pass to the next.
func someOf(names []string) string { return brief.List(slices.Sorted(slices.Values(names)), 5) }
