package node

import (
	"encoding/json"
	"errors"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/nodeworks-operators/nodeworks/shared/cli/documents"
	"github.com/nodeworks-operators/nodeworks/shared/kubeletconfig"
)

// envelope is the part of a document that tells which of the accepted forms it has.
type envelope struct {
	metav1.TypeMeta
	Items []json.RawMessage `json:"items"`
	Spec  json.RawMessage   `json:"spec"`
}

// readSettings takes a KubeletConfig, whose name and pool selector play no part, a KubeletConfiguration or bare settings.
func readSettings(command *cobra.Command, path string) (*mcfgv1.KubeletConfigSpec, error) {
	found, err := documents.Read(command.InOrStdin(), path)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s holds %d documents: give one KubeletConfig, KubeletConfiguration or map of kubelet settings", documents.Name(path), len(found))
	}
	source := found[0].Source
	spec, ignored, err := decodeSpec(found[0].JSON)
	for _, field := range ignored {
		command.PrintErrf("Warning: %s: spec: %v is ignored\n", source, field)
	}
	if err == nil {
		spec.KubeletConfig, err = checkedSettings(spec.KubeletConfig)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if spec.MachineConfigPoolSelector = nil; *spec == (mcfgv1.KubeletConfigSpec{}) {
		return nil, fmt.Errorf("%s holds no kubelet setting", source)
	}
	return spec, nil
}

// decodeSpec also returns the fields of a KubeletConfig's spec that it does not know. OpenShift's API may be ahead of ours.
func decodeSpec(document []byte) (spec *mcfgv1.KubeletConfigSpec, ignored []error, err error) {
	var outer envelope
	if err := kjson.UnmarshalCaseSensitivePreserveInts(document, &outer); err != nil {
		return nil, nil, errors.New("not a KubeletConfig, a KubeletConfiguration or a map of kubelet settings")
	}
	if outer.Kind == "" && outer.Spec != nil {
		return nil, nil, errors.New("it has a spec but no kind: add kind: KubeletConfig")
	}
	spec = &mcfgv1.KubeletConfigSpec{}
	switch outer.Kind {
	case "", "KubeletConfiguration":
		spec.KubeletConfig = &runtime.RawExtension{Raw: document}
	case "KubeletConfig":
		if outer.Spec != nil {
			ignored, err = kjson.UnmarshalStrict(outer.Spec, spec, kjson.DisallowUnknownFields)
		}
	case "List", "KubeletConfigList":
		if len(outer.Items) != 1 {
			return nil, nil, fmt.Errorf("the list has %d items, not one", len(outer.Items))
		}
		return decodeSpec(outer.Items[0])
	default:
		err = fmt.Errorf("the kind is %q, not KubeletConfig or KubeletConfiguration", outer.Kind)
	}
	return spec, ignored, err
}

// checkedSettings returns nil for none.
func checkedSettings(given *runtime.RawExtension) (*runtime.RawExtension, error) {
	if given == nil {
		return nil, nil
	}
	var settings kubeletconfig.Settings
	if err := json.Unmarshal(given.Raw, &settings); err != nil {
		return nil, errors.New("spec.kubeletConfig is not a map of kubelet settings")
	}
	delete(settings, "apiVersion")
	delete(settings, "kind")
	if err := settings.Check(); err != nil || len(settings) == 0 {
		return nil, err
	}
	// To the kubelet 0s means the default, which takes the removal of what the node's pool has set.
	for name, value := range settings {
		if string(value) == `"0s"` {
			settings[name] = json.RawMessage("null")
		}
	}
	raw, err := json.Marshal(settings)
	return &runtime.RawExtension{Raw: raw}, err
}
