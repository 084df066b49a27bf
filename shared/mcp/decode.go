package mcp

import (
	"fmt"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nodeworks-operators/nodeworks/shared/cli/documents"
)

// DecodeMCYaml decodes one MachineConfig from YAML or JSON. It ignores fields that it does not know.
func DecodeMCYaml(text string) (*mcfgv1.MachineConfig, error) {
	found, err := documents.Split(strings.NewReader(text), "decoding a MachineConfig")
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("decoding a MachineConfig: the text holds %d documents, not one", len(found))
	}
	config := &mcfgv1.MachineConfig{}
	if err := json.Unmarshal(found[0].JSON, config); err != nil {
		return nil, fmt.Errorf("decoding a MachineConfig: %w", err)
	}
	if config.GroupVersionKind() != machineConfigKind {
		return nil, fmt.Errorf("decoding a MachineConfig: apiVersion and kind are %q and %q, not %q and %q",
			config.APIVersion, config.Kind, machineConfigKind.GroupVersion(), machineConfigKind.Kind)
	}
	return config, nil
}
