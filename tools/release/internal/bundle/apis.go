package bundle

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/shared/cli/documents"
	"github.com/nodeworks-operators/nodeworks/tools/release/internal/sources"
)

// addAPIs describes each CRD from its schema, and takes the first sample of its kind as the example.
func (b *Bundle) addAPIs() error {
	crds, crdsErr := sources.OfKind[apiextensionsv1.CustomResourceDefinition](b.operator, "CustomResourceDefinition")
	samples, samplesErr := documents.Read(nil, filepath.Join(b.operator.Dir, "samples"))
	if err := errors.Join(crdsErr, samplesErr); err != nil {
		return err
	}
	examples, owned := []json.RawMessage{}, &b.csv.Spec.CustomResourceDefinitions.Owned
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			*owned = append(*owned, describe(&crd, version))
		}
		if i := slices.IndexFunc(samples, func(sample documents.Document) bool {
			var kind metav1.TypeMeta
			return json.Unmarshal(sample.JSON, &kind) == nil && kind.Kind == crd.Spec.Names.Kind
		}); i >= 0 {
			examples = append(examples, samples[i].JSON)
		}
	}
	text, err := json.Marshal(examples)
	b.csv.Annotations["alm-examples"] = string(text)
	return err
}

func describe(crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) olm.CRDDescription {
	schema := version.Schema.OpenAPIV3Schema
	description := olm.CRDDescription{
		Name: crd.Name, Version: version.Name, Kind: crd.Spec.Names.Kind, DisplayName: crd.Spec.Names.Kind, Description: oneLine(schema.Description),
		StatusDescriptors: []olm.StatusDescriptor{
			{Path: "conditions", DisplayName: "Conditions", XDescriptors: []string{"urn:alm:descriptor:io.kubernetes.conditions"}},
		},
	}
	fields := schema.Properties["spec"].Properties
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		description.SpecDescriptors = append(description.SpecDescriptors, olm.SpecDescriptor{Path: name, DisplayName: name, Description: oneLine(fields[name].Description)})
	}
	return description
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
