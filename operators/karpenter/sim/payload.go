package sim

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_2"
	"github.com/coreos/ignition/v2/config/v3_2/types"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"
)

const kubeletConfigPath = "/etc/kubernetes/kubelet.conf"

// Payload is the Ignition config that a node boots with.
type Payload struct{ types.Config }

// ParsePayload parses a config with the real Ignition library, and takes a warning for an error.
func ParsePayload(text []byte) (Payload, error) {
	config, report, err := v3_2.Parse(text)
	if err != nil || len(report.Entries) > 0 {
		return Payload{}, errors.Join(err, fmt.Errorf("the Ignition config is faulty: %s", report))
	}
	return Payload{config}, nil
}

// File returns the content of a file that the payload writes.
func (p Payload) File(path string) ([]byte, error) {
	for _, file := range p.Storage.Files {
		if file.Path == path && file.Contents.Source != nil {
			return decodeDataURL(*file.Contents.Source)
		}
	}
	return nil, fmt.Errorf("the payload has no file %s", path)
}

// Kubelet returns the kubelet's settings in its real type.
func (p Payload) Kubelet() (*kubeletv1beta1.KubeletConfiguration, error) {
	text, err := p.File(kubeletConfigPath)
	if err != nil {
		return nil, err
	}
	var config kubeletv1beta1.KubeletConfiguration
	return &config, yaml.UnmarshalStrict(text, &config)
}

func decodeDataURL(source string) ([]byte, error) {
	decoded, err := dataurl.DecodeString(source)
	if err != nil {
		return nil, err
	}
	return decoded.Data, nil
}

// Unpack returns the config in a token Secret's key of that name.
func Unpack(packed []byte) (string, error) {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(packed)))
	if err != nil {
		return "", fmt.Errorf("unpacking the config: %w", err)
	}
	text, err := io.ReadAll(reader)
	return string(text), err
}

// BuildPayload does the machine config operator's part: it merges the documents that select the ignition server's pool.
func BuildPayload(config string) (Payload, error) {
	merged := types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
	kubeletConfigs := 0
	for document := range strings.SplitSeq(config, "\n---\n") {
		var kind metav1.TypeMeta
		if err := yaml.Unmarshal([]byte(document), &kind); err != nil {
			return Payload{}, err
		}
		var part Payload
		var err error
		switch kind.Kind {
		case "MachineConfig":
			part, err = fromMachineConfig(document)
		case "KubeletConfig":
			kubeletConfigs++
			part, err = fromKubeletConfig(document)
		}
		if err != nil {
			return Payload{}, fmt.Errorf("a %s is faulty: %w", kind.Kind, err)
		}
		merged = v3_2.Merge(merged, part.Config)
	}
	if kubeletConfigs > 1 {
		return Payload{}, errors.New("several KubeletConfigs select one pool")
	}
	merged.Ignition.Version = types.MaxVersion.String()
	return Payload{merged}, nil
}

func fromMachineConfig(document string) (Payload, error) {
	var config mcfgv1.MachineConfig
	if err := yaml.UnmarshalStrict([]byte(document), &config); err != nil || config.Labels["machineconfiguration.openshift.io/role"] != "worker" {
		return Payload{}, err
	}
	return ParsePayload(config.Spec.Config.Raw)
}

func fromKubeletConfig(document string) (Payload, error) {
	var config mcfgv1.KubeletConfig
	if err := yaml.UnmarshalStrict([]byte(document), &config); err != nil || config.Spec.MachineConfigPoolSelector == nil {
		return Payload{}, err
	}
	if _, selects := config.Spec.MachineConfigPoolSelector.MatchLabels["machineconfiguration.openshift.io/mco-built-in"]; !selects {
		return Payload{}, nil
	}
	var part Payload
	part.Storage.Files = []types.File{{
		Path:     kubeletConfigPath,
		Contents: types.Resource{Source: new(dataurl.EncodeBytes(config.Spec.KubeletConfig.Raw))},
	}}
	_, err := part.Kubelet()
	return part, err
}

func (p Payload) encode() ([]byte, error) { return json.Marshal(p.Config) }
