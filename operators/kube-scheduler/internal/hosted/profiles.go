package hosted

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
)

// Profiles returns the profiles that a spec serves, each with a preset. inherited is the HCP's.
func Profiles(spec v1alpha1.HostedSchedulerSpec, inherited v1alpha1.Preset) []v1alpha1.Profile {
	profiles := slices.Clone(spec.Profiles)
	isDefault := func(profile v1alpha1.Profile) bool { return profile.Name == corev1.DefaultSchedulerName }
	if spec.Mode == v1alpha1.Takeover && !slices.ContainsFunc(profiles, isDefault) {
		// It holds the default scheduler's Lease, so nobody else would serve those pods.
		profiles = slices.Insert(profiles, 0, v1alpha1.Profile{Name: corev1.DefaultSchedulerName})
	}
	if len(profiles) == 0 {
		profiles = []v1alpha1.Profile{{Name: SecondaryName}}
	}
	for i := range profiles {
		profiles[i].Preset = cmp.Or(profiles[i].Preset, presetOrDefault(inherited))
		if profiles[i].Preset == v1alpha1.NoScoring {
			profiles[i].ScoringStrategy = nil
		}
	}
	return profiles
}

// presetOrDefault stands LowNodeUtilization in for a profile that a later HyperShift may add.
func presetOrDefault(preset v1alpha1.Preset) v1alpha1.Preset {
	if preset == v1alpha1.HighNodeUtilization || preset == v1alpha1.NoScoring {
		return preset
	}
	return v1alpha1.LowNodeUtilization
}
