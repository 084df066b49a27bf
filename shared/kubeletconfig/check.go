// Package kubeletconfig finds the misspellings in kubelet settings that people wrote in a file.
//
// It is for commands. A controller must not refuse a stored setting that may be of a later kubelet.
package kubeletconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	kjson "sigs.k8s.io/json"

	"github.com/nodeworks-operators/nodeworks/shared/quantity"
)

// Settings are fields of a KubeletConfiguration as they were written. The Go type would lose a null, a zero or a false.
type Settings map[string]json.RawMessage

var (
	signals = []string{
		"memory.available", "allocatableMemory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available",
		"imagefs.inodesFree", "containerfs.available", "containerfs.inodesFree", "pid.available",
	}
	reservable = []string{"cpu", "memory", "ephemeral-storage", "pid"}

	// The kubelet does not start with any other word as the key or value of these, though their Go types take any.
	knownKeys = map[string][]string{
		"evictionHard": signals, "evictionSoft": signals, "evictionSoftGracePeriod": signals, "evictionMinimumReclaim": signals,
		"systemReserved": reservable, "kubeReserved": reservable,
	}
	knownValues = map[string][]string{
		"cpuManagerPolicy":     {"none", "static"},
		"memoryManagerPolicy":  {kubeletv1beta1.NoneMemoryManagerPolicy, kubeletv1beta1.StaticMemoryManagerPolicy},
		"topologyManagerScope": {kubeletv1beta1.ContainerTopologyManagerScope, kubeletv1beta1.PodTopologyManagerScope},
		"topologyManagerPolicy": {
			kubeletv1beta1.NoneTopologyManagerPolicy, kubeletv1beta1.BestEffortTopologyManagerPolicy,
			kubeletv1beta1.RestrictedTopologyManagerPolicy, kubeletv1beta1.SingleNumaNodeTopologyManagerPolicy,
		},
	}
)

// Check names each setting that the kubelet does not have or cannot read. A null, which removes a setting, passes.
func (s Settings) Check() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(s)) {
		errs = append(errs, checkSetting(name, s[name]))
	}
	return errors.Join(errs...)
}

// CheckIn returns a check of the settings that objects of one kind hold at a path. Other objects pass.
func CheckIn(kind schema.GroupKind, path ...string) func(*unstructured.Unstructured) error {
	return func(object *unstructured.Unstructured) error {
		if object.GroupVersionKind().GroupKind() != kind {
			return nil
		}
		value, _, err := unstructured.NestedFieldNoCopy(object.Object, path...)
		if err != nil {
			return err
		}
		text, err := json.Marshal(value)
		var settings Settings
		if err != nil || json.Unmarshal(text, &settings) != nil {
			return fmt.Errorf("%s is not a map of kubelet settings", strings.Join(path, "."))
		}
		return settings.Check()
	}
}

// checkSetting takes one at a time, because the errors of durations and quantities name no field.
func checkSetting(name string, value json.RawMessage) error {
	alone, err := json.Marshal(Settings{name: value})
	if err != nil {
		return err
	}
	unknown, err := kjson.UnmarshalStrict(quantity.Defuse(alone), &kubeletv1beta1.KubeletConfiguration{}, kjson.DisallowUnknownFields)
	if len(unknown) > 0 {
		return fmt.Errorf("kubelet settings: %w", errors.Join(unknown...))
	}
	if err == nil {
		err = checkWords(name, value)
	}
	if err != nil && string(value) != "null" {
		return fmt.Errorf("kubelet setting %s: %w", name, err)
	}
	return nil
}

func checkWords(name string, value json.RawMessage) error {
	var words, known []string
	var err error
	if known = knownKeys[name]; known != nil {
		var entries Settings
		err = json.Unmarshal(value, &entries)
		words = slices.Sorted(maps.Keys(entries))
	} else if known = knownValues[name]; known != nil {
		words = make([]string, 1)
		err = json.Unmarshal(value, &words[0])
	}
	for _, word := range words {
		if word != "" && !slices.Contains(known, word) {
			return fmt.Errorf("%q is not one of %s", word, strings.Join(known, ", "))
		}
	}
	return err
}
