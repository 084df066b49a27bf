package bundle

import (
	"errors"
	"strings"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/tools/release/internal/generated"
	"github.com/nodeworks-operators/nodeworks/tools/release/internal/sources"
)

const catalogContainerfile = `FROM quay.io/operator-framework/opm:v1.73.0
LABEL operators.operatorframework.io.index.configs.v1=/configs
COPY configs /configs
RUN ["/bin/opm", "serve", "/configs", "--cache-dir=/tmp/cache", "--cache-only"]
ENTRYPOINT ["/bin/opm"]
CMD ["serve", "/configs", "--cache-dir=/tmp/cache"]
`

// blob is a document of a file-based catalog: an olm.package, an olm.channel or an olm.bundle.
type blob struct {
	Schema         string             `json:"schema"`
	Name           string             `json:"name"`
	Package        string             `json:"package,omitempty"`
	DefaultChannel string             `json:"defaultChannel,omitempty"`
	Icon           *olm.Icon          `json:"icon,omitempty"`
	Entries        []entry            `json:"entries,omitempty"`
	Image          string             `json:"image,omitempty"`
	Properties     []property         `json:"properties,omitempty"`
	RelatedImages  []olm.RelatedImage `json:"relatedImages,omitempty"`
}

type entry struct {
	Name      string `json:"name"`
	SkipRange string `json:"skipRange"`
}

type property struct {
	Type  string `json:"type"`
	Value value  `json:"value"`
}

// value has the fields of olm.package, of olm.gvk, and of olm.csv.metadata, which a console shows before the install.
type value struct {
	PackageName string `json:"packageName,omitempty"`
	Group       string `json:"group,omitempty"`
	Kind        string `json:"kind,omitempty"`
	Version     string `json:"version,omitempty"`

	Annotations     map[string]string             `json:"annotations,omitempty"`
	Labels          map[string]string             `json:"labels,omitempty"`
	DisplayName     string                        `json:"displayName,omitempty"`
	Description     string                        `json:"description,omitempty"`
	Keywords        []string                      `json:"keywords,omitempty"`
	Provider        olm.AppLink                   `json:"provider,omitzero"`
	Links           []olm.AppLink                 `json:"links,omitempty"`
	InstallModes    []olm.InstallMode             `json:"installModes,omitempty"`
	MinKubeVersion  string                        `json:"minKubeVersion,omitempty"`
	CRDDescriptions olm.CustomResourceDefinitions `json:"crdDescriptions,omitzero"`
}

// WriteToCatalog writes the bundle's package into the catalog at dir. image is the bundle's own.
func (b *Bundle) WriteToCatalog(dir string, image sources.Image) error {
	spec := b.csv.Spec
	properties := []property{
		{"olm.package", value{PackageName: b.Package(), Version: spec.Version.String()}},
		{"olm.csv.metadata", value{
			Annotations: b.csv.Annotations, Labels: b.csv.Labels, DisplayName: spec.DisplayName, Description: spec.Description, Keywords: spec.Keywords,
			Provider: spec.Provider, Links: spec.Links, InstallModes: spec.InstallModes, MinKubeVersion: spec.MinKubeVersion, CRDDescriptions: spec.CustomResourceDefinitions,
		}},
	}
	for _, owned := range spec.CustomResourceDefinitions.Owned {
		_, group, _ := strings.Cut(owned.Name, ".")
		properties = append(properties, property{"olm.gvk", value{Group: group, Kind: owned.Kind, Version: owned.Version}})
	}
	var text strings.Builder
	for _, document := range []blob{
		{Schema: "olm.package", Name: b.Package(), DefaultChannel: channel, Icon: &spec.Icon[0]},
		{Schema: "olm.channel", Name: channel, Package: b.Package(), Entries: []entry{{b.csv.Name, b.csv.Annotations[olm.SkipRangeAnnotationKey]}}},
		{
			Schema: "olm.bundle", Name: b.csv.Name, Package: b.Package(), Image: image.String(), Properties: properties,
			RelatedImages: append([]olm.RelatedImage{{Name: "bundle", Image: image.String()}}, spec.RelatedImages...),
		},
	} {
		encoded, err := yaml.Marshal(document)
		if err != nil {
			return err
		}
		text.WriteString("---\n")
		text.Write(encoded)
	}
	return errors.Join(generated.Write(dir, "Containerfile", catalogContainerfile), generated.Write(dir, "configs/"+b.Package()+"/catalog.yaml", text.String()))
}
