package handover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
)

// rebootWarnings says what the stock operator, once it runs, does to the exporters' MachineConfigs.
func (n *numa) rebootWarnings(ctx context.Context) ([]string, error) {
	if n.exporters == nil {
		return nil, nil
	}
	var configs mcfgv1.MachineConfigList
	if err := n.list(ctx, "MachineConfigs", &configs); err != nil {
		return nil, err
	}
	var ours, stocks, warnings []string
	for _, config := range slices.DeleteFunc(configs.Items, func(config mcfgv1.MachineConfig) bool { return !metav1.IsControlledBy(&config, n.exporters) }) {
		if rte.HasOurPolicyUnit(&config) {
			ours = append(ours, config.Name)
		} else {
			stocks = append(stocks, config.Name)
		}
	}
	if len(ours) > 0 {
		warnings = append(warnings, fmt.Sprintf("NODES WILL REBOOT: stock rewrites or deletes the MachineConfigs that ours made (%s).", strings.Join(ours, ", ")))
	}
	retained := meta.FindStatusCondition(n.exporters.Status.Conditions, numav1.ConditionLegacyPolicyRetained)
	isCurrent := retained != nil && retained.ObservedGeneration == n.exporters.Generation && n.own.program != nil && n.own.program.isReady()
	switch {
	case retained != nil && retained.Status == metav1.ConditionTrue:
		warnings = append(warnings, fmt.Sprintf("NODES WILL REBOOT: stock deletes the MachineConfigs that ours has kept (%s).", retained.Message))
	case len(stocks) > 0 && (!isCurrent || retained.Status != metav1.ConditionFalse):
		warnings = append(warnings, fmt.Sprintf(
			"NODES MAY REBOOT: stock deletes a MachineConfig that is no longer needed, and our operator has not judged these (%s).", strings.Join(stocks, ", ")))
	}
	return warnings, nil
}
