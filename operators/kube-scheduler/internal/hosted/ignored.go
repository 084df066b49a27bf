package hosted

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
)

// ignoredInputs lists the settings that someone made and that have no effect on this scheduler.
func ignoredInputs(params *scheduler.KubeSchedulerParams, spec v1alpha1.HostedSchedulerSpec, gates []string) []v1alpha1.IgnoredInput {
	var ignored []v1alpha1.IgnoredInput
	note := func(applies bool, field, reason string) {
		if applies {
			ignored = append(ignored, v1alpha1.IgnoredInput{Field: field, Reason: reason})
		}
	}
	const plane, settings = "HostedControlPlane ", "HostedControlPlane spec.configuration.scheduler."

	note(params.SchedulerPolicy().Name != "", settings+"policy", "Kubernetes 1.23 removed scheduler policies; use profiles")
	inherited := v1alpha1.Preset(params.SchedulerProfile())
	note(presetOrDefault(inherited) != inherited, settings+"profile", "unknown profile; LowNodeUtilization stands in")
	if s := params.Scheduler; s != nil {
		note(s.ProfileCustomizations != configv1.ProfileCustomizations{}, settings+"profileCustomizations", "hosted schedulers do not read it")
		note(s.DefaultNodeSelector != "", settings+"defaultNodeSelector", "it is the API server's to apply, not the scheduler's")
		note(s.MastersSchedulable, settings+"mastersSchedulable", "a hosted cluster has no control-plane nodes")
	}
	if params.APIServer != nil && params.APIServer.TLSSecurityProfile != nil {
		profile := *params.APIServer.TLSSecurityProfile
		note(profile.Type == "" && profile != configv1.TLSSecurityProfile{}, plane+scheduler.TLSProfileField, "it has no type, so Intermediate applies")
	}
	ciphers := params.IgnoredCiphers()
	note(len(ciphers) > 0, plane+scheduler.TLSProfileField+".custom.ciphers", fmt.Sprintf("the scheduler does not offer %v", ciphers))

	const featureGate = plane + "spec.configuration.featureGate"
	note(spec.Image != "" && len(gates) > 0, featureGate, "the image in spec.image runs with its own default gates, as it would exit on OpenShift's")
	note(len(gates) == 0 && params.FeatureGate != nil && params.FeatureGate.FeatureSet != configv1.Default, featureGate, "it gives no gates for this release")

	for i, profile := range spec.Profiles {
		note(profile.ScoringStrategy != nil && profile.Preset == "" && inherited == v1alpha1.NoScoring,
			fmt.Sprintf("HostedScheduler spec.profiles[%d].scoringStrategy", i), "the profile inherits NoScoring from the HostedControlPlane; give it a preset")
	}
	return ignored
}
