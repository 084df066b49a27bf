package mco

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

const (
	kubeletFile          = "/etc/kubernetes/kubelet.conf"
	logLevelFile         = "/etc/systemd/system/kubelet.service.d/20-logging.conf"
	generatedAnnotation  = "machineconfiguration.openshift.io/generated-by-controller-version"
	ignitionVersion      = "3.2.0"
	plainTextDataURLHead = "data:,"
)

// ignition is the part of an Ignition config that the simulator merges.
type ignition struct {
	Ignition struct {
		Version string `json:"version"`
	} `json:"ignition"`
	Storage struct {
		Files []file `json:"files,omitempty"`
	} `json:"storage"`
	Systemd struct {
		Units []unit `json:"units,omitempty"`
	} `json:"systemd"`
}

type file struct {
	Path     string `json:"path"`
	Contents struct {
		Source string `json:"source"`
	} `json:"contents"`
}

type unit struct {
	Name     string `json:"name"`
	Contents string `json:"contents,omitempty"`
}

func parseIgnition(config *mcfgv1.MachineConfig) (ignition, error) {
	var parsed ignition
	if len(config.Spec.Config.Raw) == 0 {
		return parsed, nil
	}
	err := json.Unmarshal(config.Spec.Config.Raw, &parsed)
	if version := parsed.Ignition.Version; err == nil && !strings.HasPrefix(version, "3.") && version != "2.2.0" {
		err = fmt.Errorf("unknown version %q", version)
	}
	if err != nil {
		return parsed, fmt.Errorf("parsing the Ignition config of %s: %w", config.Name, err)
	}
	return parsed, nil
}

func (i *ignition) merge(later ignition) {
	for _, added := range later.Storage.Files {
		i.Storage.Files = append(slices.DeleteFunc(i.Storage.Files, func(old file) bool { return old.Path == added.Path }), added)
	}
	for _, added := range later.Systemd.Units {
		i.Systemd.Units = append(slices.DeleteFunc(i.Systemd.Units, func(old unit) bool { return old.Name == added.Name }), added)
	}
}

func (i *ignition) raw() runtime.RawExtension {
	i.Ignition.Version = ignitionVersion
	text, _ := json.Marshal(i) // Strings always encode.
	return runtime.RawExtension{Raw: text}
}

// NewConfig returns a MachineConfig for a role that writes files, given as path and text.
func NewConfig(name, role string, files map[string]string) *mcfgv1.MachineConfig {
	var config ignition
	for _, path := range slices.Sorted(maps.Keys(files)) {
		written := file{Path: path}
		written.Contents.Source = plainTextDataURLHead + url.PathEscape(files[path])
		config.Storage.Files = append(config.Storage.Files, written)
	}
	return &mcfgv1.MachineConfig{
		Name: name, Labels: map[string]string{mcp.MachineConfigLabelKey: role},
		Spec: mcfgv1.MachineConfigSpec{Config: config.raw()},
	}
}

func generatedConfig(name, role string, files map[string]string) *mcfgv1.MachineConfig {
	config := NewConfig(name, role, files)
	config.Annotations = map[string]string{generatedAnnotation: "simulated"}
	return config
}

// Files returns, by path, the text of the files in a config from NewConfig or rendered from such.
// /etc/kubernetes/kubelet.conf holds a KubeletConfig's settings as JSON, without any defaults.
func Files(config *mcfgv1.MachineConfig) (map[string]string, error) {
	parsed, err := parseIgnition(config)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, written := range parsed.Storage.Files {
		if files[written.Path], err = url.PathUnescape(strings.TrimPrefix(written.Contents.Source, plainTextDataURLHead)); err != nil {
			return nil, fmt.Errorf("decoding %s of %s: %w", written.Path, config.Name, err)
		}
	}
	return files, nil
}
