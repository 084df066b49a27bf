package mcp

import (
	"encoding/json"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
)

// filesOf returns the source URL of each file that the config writes, by path. These fields are the same in Ignition 2 and 3.
func filesOf(config *mcfgv1.MachineConfig) (map[string]string, error) {
	var ignition struct {
		Storage struct {
			Files []struct {
				Path     string
				Contents struct{ Source string }
			}
		}
	}
	if raw := config.Spec.Config.Raw; len(raw) > 0 {
		if err := json.Unmarshal(raw, &ignition); err != nil {
			return nil, fmt.Errorf("reading the files of MachineConfig %s: %w", config.Name, err)
		}
	}
	files := map[string]string{}
	for _, file := range ignition.Storage.Files {
		files[file.Path] = file.Contents.Source
	}
	return files, nil
}

// includesFiles reports whether each file of part came through the merge into whole.
func includesFiles(whole, part *mcfgv1.MachineConfig) (bool, error) {
	have, err := filesOf(whole)
	if err != nil {
		return false, err
	}
	want, err := filesOf(part)
	for path, source := range want {
		if have[path] != source {
			return false, nil
		}
	}
	return err == nil, err
}
