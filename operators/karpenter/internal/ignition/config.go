// Package ignition renders what a node boots from: the config that HyperShift's ignition server builds
// a payload of, the token Secret that carries it there, and the user data that fetches the payload.
package ignition

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

const (
	configKey = "config"
	roleLabel = "machineconfiguration.openshift.io/role"
	// builtInPoolLabel is on the one pool that the ignition server renders.
	builtInPoolLabel = "machineconfiguration.openshift.io/mco-built-in"
)

// Source is what a class's config is made from.
type Source struct {
	*hosted.Inputs
	Class   *v1.OpenshiftEC2NodeClass
	Release *release.Facts
	// ControlPlaneOperatorImage is for a release that has none of its own.
	ControlPlaneOperatorImage string
}

// Config is the machine config of a class's nodes.
type Config struct {
	// Text is YAML documents.
	Text        string
	Fingerprint Fingerprint
}

// Render returns a class's config. Every error is a *condition.RefusalError.
func Render(source Source) (*Config, error) {
	config, err := render(source)
	if err != nil && condition.RefusalIn(err) == nil {
		return nil, condition.Refuse(v1.ReasonInvalidInput, "%v", err)
	}
	return config, err
}

func render(source Source) (*Config, error) {
	supplied, err := suppliedDocuments(source)
	if err != nil {
		return nil, err
	}
	proxy, err := newAPIProxy(source)
	if err != nil {
		return nil, err
	}
	fingerprint, err := fingerprintOf(source, supplied, proxy)
	if err != nil {
		return nil, err
	}
	kubelet, err := kubeletDocument(source.Plane, source.Class)
	if err != nil {
		return nil, err
	}
	machineConfig, err := proxy.machineConfig()
	if err != nil {
		return nil, err
	}
	var texts []string
	for _, document := range append(supplied, kubelet, machineConfig) {
		text, err := forWorkers(document)
		if err != nil {
			return nil, fmt.Errorf("encoding %s %s: %w", document.GetKind(), document.GetName(), err)
		}
		texts = append(texts, text)
	}
	slices.Sort(texts)
	return &Config{Text: strings.Join(texts, "\n---\n"), Fingerprint: fingerprint}, nil
}

// suppliedDocuments returns what HyperShift and the node tuning operator have written for the class.
func suppliedDocuments(source Source) ([]*unstructured.Unstructured, error) {
	configMaps, wanted := source.Labelled(hosted.CoreConfigLabel), 2
	if len(source.Spec.ImageContentSources) > 0 {
		wanted++
	}
	if len(configMaps) < wanted {
		return nil, condition.Refuse(v1.ReasonWaitingForInput, "waiting for %d ConfigMaps labelled %s=true in namespace %s; there are %d",
			wanted, hosted.CoreConfigLabel, source.Namespace, len(configMaps))
	}
	configMaps = append(configMaps, slices.DeleteFunc(source.Labelled(hosted.TuningConfigLabel), func(configMap *corev1.ConfigMap) bool {
		return configMap.Labels[poolKey] != karpenter.KarpenterNodePoolName(source.Class)
	})...)

	var all []*unstructured.Unstructured
	for _, configMap := range configMaps {
		documents, err := splitDocuments(configMap.Data[configKey])
		if err != nil {
			return nil, fmt.Errorf("key %s of ConfigMap %s: %w", configKey, configMap.Name, err)
		}
		all = append(all, documents...)
	}
	return all, nil
}

// splitDocuments decodes untyped, so that fields and kinds that are newer than our Go types reach the node.
func splitDocuments(text string) ([]*unstructured.Unstructured, error) {
	var documents []*unstructured.Unstructured
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		chunk, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		document := &unstructured.Unstructured{}
		if err != nil || utilyaml.Unmarshal(chunk, &document.Object) != nil {
			// The decoder's message could quote the document, which the hosted cluster's users may not read.
			return nil, fmt.Errorf("document %d is not a YAML object", len(documents)+1)
		}
		if len(document.Object) == 0 {
			continue
		}
		if document.GetAPIVersion() == "" || document.GetKind() == "" {
			return nil, fmt.Errorf("document %d has no apiVersion or no kind", len(documents)+1)
		}
		documents = append(documents, document)
	}
}

// forWorkers encodes a document so that the pool of the ignition server selects it.
func forWorkers(document *unstructured.Unstructured) (string, error) {
	switch document.GetKind() {
	case "MachineConfig":
		document.SetLabels(labels.Merge(document.GetLabels(), labels.Set{roleLabel: "worker"}))
	case "KubeletConfig", "ContainerRuntimeConfig":
		unstructured.RemoveNestedField(document.Object, "spec", "machineConfigPoolSelector")
		if err := unstructured.SetNestedField(document.Object, "", "spec", "machineConfigPoolSelector", "matchLabels", builtInPoolLabel); err != nil {
			return "", err
		}
	}
	text, err := yaml.Marshal(document.Object)
	return string(text), err
}
