package scheduler

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/api/features"
)

// FeatureGates returns the HCP's gates as Name=true, then Name=false.
//
// Named sets are those compiled into this package, which a release may not share. Where the release's
// own list can be had, pass that to ReconcileDeployment: see ReleaseGates.
func (p *KubeSchedulerParams) FeatureGates() []string {
	var selection configv1.FeatureGateSelection
	if p.FeatureGate != nil {
		selection = p.FeatureGate.FeatureGateSelection
	}
	if selection.FeatureSet == configv1.CustomNoUpgrade {
		if selection.CustomNoUpgrade == nil {
			return nil
		}
		name := func(name configv1.FeatureGateName) configv1.FeatureGateName { return name }
		return gateSettings(selection.CustomNoUpgrade.Enabled, selection.CustomNoUpgrade.Disabled, name)
	}
	set := features.FeatureSets(cmp.Or(p.ReleaseMajor, 4), features.Hypershift, selection.FeatureSet)
	return gateSettings(set.Enabled, set.Disabled, func(gate features.FeatureGateDescription) configv1.FeatureGateName {
		return gate.FeatureGateAttributes.Name
	})
}

// ReleaseGates returns the gates that a release has rendered into a FeatureGate's status, in the form
// of FeatureGates.
func ReleaseGates(rendered *configv1.FeatureGate) []string {
	if len(rendered.Status.FeatureGates) == 0 {
		return nil
	}
	set := rendered.Status.FeatureGates[0]
	return gateSettings(set.Enabled, set.Disabled, func(gate configv1.FeatureGateAttributes) configv1.FeatureGateName { return gate.Name })
}

// gateSettings sorts each list: openshift/api's order is random, and a new order would restart the pods.
func gateSettings[T any](enabled, disabled []T, name func(T) configv1.FeatureGateName) []string {
	settings := func(gates []T, value string) []string {
		var list []string
		for _, gate := range gates {
			list = append(list, string(name(gate))+"="+value)
		}
		slices.Sort(list)
		return list
	}
	return slices.Concat(settings(enabled, "true"), settings(disabled, "false"))
}
