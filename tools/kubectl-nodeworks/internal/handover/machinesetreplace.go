package handover

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

// overrideRecord holds, as a JSON list, the overrides for machine-api-operator that the ClusterVersion had before ours.
const overrideRecord = recordPrefix + "machine-api-overrides"

// unmanaged keeps the cluster version operator from starting machine-api-operator again.
var unmanaged = configv1.ComponentOverride{Group: appsv1.GroupName, Kind: "Deployment", Namespace: machineset.StockNamespace, Name: machineAPIOperator, Unmanaged: true}

func isForMachineAPIOperator(override configv1.ComponentOverride) bool {
	override.Unmanaged = true
	return override == unmanaged
}

func clusterVersion() *configv1.ClusterVersion {
	return &configv1.ClusterVersion{ObjectMeta: named("", "version")}
}

func hasStockContainer(deployment *appsv1.Deployment) bool {
	return slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, isStockContainer)
}

// planReplacingStock stops, from the top down, each thing that would put the stock controller back.
func (c *cluster) planReplacingStock(ctx context.Context, p *plan, stock *appsv1.Deployment) error {
	version, err := read(ctx, c, clusterVersion())
	if err != nil {
		return err
	}
	if version != nil && slices.ContainsFunc(version.Status.Conditions, func(condition configv1.ClusterOperatorStatusCondition) bool {
		return condition.Type == configv1.OperatorProgressing && condition.Status == configv1.ConditionTrue
	}) {
		p.refuse("the cluster is being upgraded, and could not finish without %s", machineAPIOperator)
	}
	manager, err := c.readProgram(ctx, machineset.StockNamespace, machineAPIOperator)
	if err != nil {
		return err
	}
	if replacedByHand := !hasStockContainer(stock) && version != nil && slices.Contains(version.Spec.Overrides, unmanaged); !replacedByHand {
		p.add(editing(c, "Add an override for Deployment "+machineAPIOperator+" to ClusterVersion version", clusterVersion(), addOverride).
			warn("No upgrade of the cluster, not even a patch, can finish until you hand back."))
	}
	if manager != nil {
		p.add(c.stopping(manager)...)
		p.add(c.awaitingNoPod(manager.Deployment))
	}
	p.add(editing(c, fmt.Sprintf("Remove the container %s from %s", stockContainer, c.describe(stock)), stock, func(deployment *appsv1.Deployment) error {
		deployment.Spec.Template.Spec.Containers = slices.DeleteFunc(deployment.Spec.Template.Spec.Containers, isStockContainer)
		return nil
	}).warn("The Machine and MachineSet webhooks stop without any error: provider defaults and checks, the cluster-ID label, the immutable selector."))
	p.add(waiting("Wait for the rollout of "+c.describe(stock), func(ctx context.Context) error {
		deployment, err := read(ctx, c, stock)
		if deployment == nil {
			return err
		}
		return c.checkRollout(deployment)
	}), c.awaitingLease(installed.Ours).warn(leaseGapWarning))
	return nil
}

// planRestoringStock ends with a stock controller that is ready to lead, however it was stopped.
func (c *cluster) planRestoringStock(ctx context.Context, p *plan, stock *appsv1.Deployment) error {
	manager, err := c.readProgram(ctx, machineset.StockNamespace, machineAPIOperator)
	if err != nil {
		return err
	}
	stopped := !hasStockContainer(stock) || workload.Replicas(stock) == 0
	switch {
	case stopped && manager == nil:
		p.refuse("the stock controller is stopped, and Deployment %s, which would restore it, does not exist", machineAPIOperator)
	case !stopped:
		c.requireReady(p, "the stock controller", &program{Deployment: stock})
	}
	version, err := read(ctx, c, clusterVersion())
	if err != nil {
		return err
	}
	// The manual steps leave no record.
	byHand := stopped && version != nil && version.Annotations[overrideRecord] == "" && (manager == nil || manager.recordedReplicas() == 0)
	p.add(editing(c, "Take back the override for Deployment "+machineAPIOperator+" in ClusterVersion version", clusterVersion(),
		func(version *configv1.ClusterVersion) error { return removeOverride(version, byHand) }))
	if manager != nil && (stopped || manager.recordedReplicas() > 0) {
		p.add(c.resuming(manager)...)
	}
	p.add(waiting(fmt.Sprintf("Wait until %s runs the container %s", c.describe(stock), stockContainer), func(ctx context.Context) error {
		deployment, err := read(ctx, c, stock)
		if err != nil {
			return err
		}
		if deployment == nil || !hasStockContainer(deployment) || workload.Replicas(deployment) == 0 {
			return pendingf("%s has yet to restore it", machineAPIOperator)
		}
		return c.checkRollout(deployment)
	}))
	return nil
}

func addOverride(version *configv1.ClusterVersion) error {
	if _, recorded := version.Annotations[overrideRecord]; !recorded {
		earlier := slices.DeleteFunc(append([]configv1.ComponentOverride{}, version.Spec.Overrides...),
			func(override configv1.ComponentOverride) bool { return !isForMachineAPIOperator(override) })
		record, err := json.Marshal(earlier)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&version.ObjectMeta, overrideRecord, string(record))
	}
	if !slices.Contains(version.Spec.Overrides, unmanaged) {
		version.Spec.Overrides = append(slices.DeleteFunc(version.Spec.Overrides, isForMachineAPIOperator), unmanaged)
	}
	return nil
}

// removeOverride puts back what the record holds. An override without a record is another's, unless stock was replaced by hand.
func removeOverride(version *configv1.ClusterVersion, replacedByHand bool) error {
	var earlier []configv1.ComponentOverride
	if record, recorded := version.Annotations[overrideRecord]; recorded {
		if err := json.Unmarshal([]byte(record), &earlier); err != nil {
			return fmt.Errorf("annotation %s: %w", overrideRecord, err)
		}
		delete(version.Annotations, overrideRecord)
	} else if !replacedByHand {
		return nil
	}
	version.Spec.Overrides = append(slices.DeleteFunc(version.Spec.Overrides, isForMachineAPIOperator), earlier...)
	return nil
}
