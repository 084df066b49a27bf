package nodegroups

import (
	"cmp"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

// Deleting a MachineConfig reboots its pool, so that follows only from an edit of the resource which takes
// back the request for it: never from an upgrade, a takeover or a relabelled pool. The request is kept on the object.
const (
	// groupAnnotation holds the node group's specifier.
	groupAnnotation = "numaresources.nodeworks.io/node-group"
	// causeAnnotation is causeCustom if the group asked for the policy, or causeVersion if the release needs it.
	causeAnnotation = "numaresources.nodeworks.io/cause"
	causeCustom     = "selinux-policy-annotation"
	causeVersion    = "openshift-version"
)

func specifier(group *numav1.NodeGroup) string {
	if group.PoolName != nil {
		return "poolName: " + *group.PoolName
	}
	return "machineConfigPoolSelector: " + metav1.FormatLabelSelector(group.MachineConfigPoolSelector)
}

// addLegacyPolicy decides which pools get, keep and lose the MachineConfig, and what each waits for.
func (p *Plan) addLegacyPolicy(instance *numav1.NUMAResourcesOperator, in *inputs, states []rte.ObjectState) {
	wanted := map[string]bool{}
	for _, pool := range p.pools {
		name := rte.MachineConfigName(instance.Name, pool.Name)
		if wanted[name] = rte.SELinuxPolicyFor(in.cluster, pool.group) == rte.LegacyPolicy; wanted[name] {
			pool.problem = cmp.Or(pool.problem, pool.requestPolicy(states))
			pool.policyPending = !mcp.HasSource(pool.MachineConfigPool.Status.Configuration, name)
		}
	}
	for i := range in.machineConfigs {
		if config := &in.machineConfigs[i]; metav1.IsControlledBy(config, instance) && !wanted[config.Name] && config.DeletionTimestamp == nil {
			p.settleUnwanted(instance, in, config)
		}
	}
	for _, pool := range p.pools {
		name := rte.MachineConfigName(instance.Name, pool.Name)
		pool.wait = pool.describeWait(name, !wanted[name] && !slices.Contains(p.retained, name))
	}
}

func (p *poolPlan) requestPolicy(states []rte.ObjectState) error {
	i := slices.IndexFunc(states, func(state rte.ObjectState) bool { return state.Pool == p.Name })
	if i < 0 {
		return condition.Refuse(numav1.ReasonInvalidNodeGroups, "MachineConfigPool %s has no spec.machineConfigSelector, so it cannot get the SELinux policy", p.Name)
	}
	if err := client.IgnoreNotFound(states[i].Error); err != nil {
		return fmt.Errorf("reading the pool's MachineConfig: %w", err)
	}
	config, _ := states[i].Desired.(*mcfgv1.MachineConfig)
	selector, err := metav1.LabelSelectorAsSelector(p.MachineConfigPool.Spec.MachineConfigSelector)
	if err != nil || !selector.Matches(labels.Set(config.Labels)) {
		return condition.Refuse(numav1.ReasonInvalidNodeGroups,
			"spec.machineConfigSelector of MachineConfigPool %s must select the label %s for the pool to get the SELinux policy", p.Name, labels.Set(config.Labels))
	}
	config.Annotations = map[string]string{groupAnnotation: specifier(p.group), causeAnnotation: causeVersion}
	if numav1.CustomSELinuxPolicy.In(p.group.Annotations) {
		config.Annotations[causeAnnotation] = causeCustom
	}
	if existing, ok := states[i].Existing.(*mcfgv1.MachineConfig); ok {
		config.Spec = existing.Spec // For render to print. The apply keeps it by itself.
	}
	if !p.MachineConfigPool.Spec.Paused {
		p.machineConfig = config
	}
	return nil
}

func (p *Plan) settleUnwanted(instance *numav1.NUMAResourcesOperator, in *inputs, config *mcfgv1.MachineConfig) {
	isFor := func(pool string) bool { return rte.MachineConfigName(instance.Name, pool) == config.Name }
	var takenBack bool
	if slices.ContainsFunc(p.pools, func(pool *poolPlan) bool { return isFor(pool.Name) }) {
		takenBack = config.Annotations[causeAnnotation] == causeCustom
	} else if askedBy, recorded := config.Annotations[groupAnnotation]; recorded {
		takenBack = !slices.ContainsFunc(instance.Spec.NodeGroups, func(group numav1.NodeGroup) bool { return specifier(&group) == askedBy })
	}
	paused := slices.ContainsFunc(in.pools, func(pool mcfgv1.MachineConfigPool) bool { return isFor(pool.Name) && pool.Spec.Paused })
	switch {
	case !takenBack:
		p.retained = append(p.retained, config.Name)
	case !paused:
		p.withdrawn = append(p.withdrawn, config)
	}
}

func (p *poolPlan) describeWait(machineConfig string, mustGo bool) string {
	pool := p.MachineConfigPool
	switch {
	case pool.Spec.Paused && p.policyPending:
		return fmt.Sprintf("pool %s is paused, and its exporters need MachineConfig %s; unpause it", p.Name, machineConfig)
	case pool.Spec.Paused:
		return ""
	case p.policyPending:
		return fmt.Sprintf("pool %s is rolling out MachineConfig %s", p.Name, machineConfig)
	case mustGo && (mcp.HasSource(pool.Status.Configuration, machineConfig) || mcp.HasSource(pool.Spec.Configuration, machineConfig)):
		return fmt.Sprintf("pool %s is removing MachineConfig %s", p.Name, machineConfig)
	case mcp.HasCondition(pool, mcfgv1.MachineConfigPoolUpdated, corev1.ConditionFalse):
		return fmt.Sprintf("pool %s is updating", p.Name)
	default:
		return ""
	}
}
