package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/daemon/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// CopiedFromAnnotation names the original on each MachineConfig in TuningPlan.Copies.
	CopiedFromAnnotation = "nodeworks.io/copied-from"

	generatedAnnotation = "machineconfiguration.openshift.io/generated-by-controller-version"
	suffixAnnotation    = "machineconfiguration.openshift.io/mc-name-suffix"
	kubeletFile         = "/etc/kubernetes/kubelet.conf"
)

// inherit completes the plan with all that the node has from its own pool, or refuses and lists what would be lost.
//
// The pool's configs are copied, not selected. Configs merge in order of name and a kubelet config is one
// whole file, so selecting them would let the old pool's file replace ours whenever its name sorts later.
func (t *tuning) inherit(plan *TuningPlan, have *inventory, home *mcfgv1.MachineConfigPool, spec *mcfgv1.KubeletConfigSpec) error {
	name := plan.Pool.Name
	sources, lost, err := mergeOrder(home, have.configs.Items)
	if err != nil {
		return err
	}
	var kubeletSource *mcfgv1.MachineConfig
	for _, source := range sources {
		files, err := filesOf(source)
		if err != nil {
			return refuse("%w", err)
		}
		if _, writes := files[kubeletFile]; writes {
			kubeletSource = source
		}
		if !isWorkers(source) {
			plan.Copies = append(plan.Copies, t.copyOf(source, name, len(plan.Copies)))
		}
	}
	present, found := settingsBehind(kubeletSource, have.kubeletConfigs.Items)
	if !found {
		lost = append(lost, fmt.Sprintf("the %s of MachineConfig %s", kubeletFile, kubeletSource.Name))
	}
	if image := have.node.Annotations[constants.CurrentImageAnnotationKey]; image != "" {
		lost = append(lost, "the OS image built for its pool, "+image)
	}
	if len(lost) > 0 {
		return refuse("outside pool %s, node %s would lose %s", home.Name, t.node, strings.Join(lost, "; and "))
	}

	plan.Pool.Spec.PinnedImageSets, plan.Pool.Spec.OSImageStream = home.Spec.PinnedImageSets, home.Spec.OSImageStream
	plan.KubeletConfig = &mcfgv1.KubeletConfig{Name: name, Labels: t.labels()}
	if plan.KubeletConfig.Spec, err = overlay(present, spec.DeepCopy()); err != nil {
		return refuse("spec.kubeletConfig is not a map of kubelet settings: %w", err)
	}
	plan.KubeletConfig.Spec.MachineConfigPoolSelector = &metav1.LabelSelector{MatchLabels: map[string]string{MachineConfigLabelKey: name}}
	return nil
}

// mergeOrder returns the pool's configs as they are merged: worker's first, then the others, each by name.
// A custom pool has to take all of worker's configs, so it also lists as lost that this pool leaves one out.
func mergeOrder(pool *mcfgv1.MachineConfigPool, configs []mcfgv1.MachineConfig) (sources []*mcfgv1.MachineConfig, lost []string, err error) {
	selector, err := ConfigSelector(pool)
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(configs, func(a, b mcfgv1.MachineConfig) int { return strings.Compare(a.Name, b.Name) })
	var others []*mcfgv1.MachineConfig
	for i := range configs {
		switch config, selected := &configs[i], selector.Matches(labels.Set(configs[i].Labels)); {
		case selected && isWorkers(config):
			sources = append(sources, config)
		case selected:
			others = append(others, config)
		case isWorkers(config):
			lost = append(lost, "its exemption from MachineConfig "+config.Name)
		}
	}
	return append(sources, others...), lost, nil
}

func isWorkers(config *mcfgv1.MachineConfig) bool {
	return config.Labels[MachineConfigLabelKey] == WorkerPool
}

func isGenerated(config metav1.Object) bool {
	return config.GetAnnotations()[generatedAnnotation] != ""
}

// copyOf names the copy so that copies keep their order and come before all generated configs. The original's
// name stays out of it, because the machine config operator deletes configs that look like its own but are not.
func (t *tuning) copyOf(original *mcfgv1.MachineConfig, pool string, index int) *mcfgv1.MachineConfig {
	return &mcfgv1.MachineConfig{
		Name:        fmt.Sprintf("%s%04d", copyPrefix(pool), index),
		Labels:      labels.Merge(t.labels(), labels.Set{MachineConfigLabelKey: pool}),
		Annotations: map[string]string{CopiedFromAnnotation: original.Name},
		Spec:        *original.Spec.DeepCopy(),
	}
}

func copyPrefix(pool string) string {
	return "50-" + pool + "-copy-"
}

func (p *TuningPlan) hasExactlyCopies(configuration mcfgv1.MachineConfigPoolStatusConfiguration) bool {
	rest := sourceNames(configuration)
	for _, config := range p.Copies {
		if !rest.Has(config.Name) {
			return false
		}
		rest.Delete(config.Name)
	}
	return !slices.ContainsFunc(rest.UnsortedList(), func(name string) bool { return strings.HasPrefix(name, copyPrefix(p.Pool.Name)) })
}

// settingsBehind returns the spec from which the config's kubelet file was made, which is empty for OpenShift's defaults.
// There is none for a file that someone wrote by hand.
func settingsBehind(config *mcfgv1.MachineConfig, kubeletConfigs []mcfgv1.KubeletConfig) (spec *mcfgv1.KubeletConfigSpec, found bool) {
	if config == nil {
		return &mcfgv1.KubeletConfigSpec{}, true
	}
	owner := metav1.GetControllerOfNoCopy(config)
	if owner == nil || owner.Kind != kubeletConfigKind.Kind {
		return &mcfgv1.KubeletConfigSpec{}, isGenerated(config)
	}
	for i := range kubeletConfigs {
		// The file of a KubeletConfig whose latest edit was not accepted still holds an earlier spec.
		if accepted, _ := outcomeOf(&kubeletConfigs[i]); accepted && kubeletConfigs[i].Name == owner.Name {
			return &kubeletConfigs[i].Spec, true
		}
	}
	return nil, false
}

// overlay lays given over present. Kubelet settings merge as a JSON merge patch, so null removes one.
func overlay(present, given *mcfgv1.KubeletConfigSpec) (mcfgv1.KubeletConfigSpec, error) {
	settings := []byte("{}")
	for _, layer := range []*runtime.RawExtension{present.KubeletConfig, given.KubeletConfig} {
		text, err := json.Marshal(layer)
		if err != nil {
			return mcfgv1.KubeletConfigSpec{}, err
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(text, &fields); err != nil {
			return mcfgv1.KubeletConfigSpec{}, err
		}
		if fields == nil {
			continue
		}
		// Go prints each duration that a KubeletConfiguration leaves unset as 0s, which the machine config operator also takes for unset.
		maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == `"0s"` })
		if text, err = json.Marshal(fields); err != nil {
			return mcfgv1.KubeletConfigSpec{}, err
		}
		if settings, err = jsonpatch.MergePatch(settings, text); err != nil {
			return mcfgv1.KubeletConfigSpec{}, err
		}
	}
	return mcfgv1.KubeletConfigSpec{
		AutoSizingReserved: cmp.Or(given.AutoSizingReserved, present.AutoSizingReserved),
		LogLevel:           cmp.Or(given.LogLevel, present.LogLevel),
		TLSSecurityProfile: cmp.Or(given.TLSSecurityProfile, present.TLSSecurityProfile),
		KubeletConfig:      &runtime.RawExtension{Raw: settings},
	}, nil
}
