package release

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	kjson "sigs.k8s.io/json"

	"github.com/nodeworks-operators/nodeworks/shared/cli/documents"
)

// Catalog is a Source that needs no network. It gives the facts of each release image.
type Catalog map[string]*Facts

// LoadCatalog reads a Catalog from the documents of a YAML or JSON file.
func LoadCatalog(path string) (Catalog, error) {
	found, err := documents.Read(os.Stdin, path)
	if err != nil {
		return nil, err
	}
	catalog := Catalog{}
	for _, document := range found {
		unknown, err := kjson.UnmarshalStrict(document.JSON, &catalog)
		if err = cmp.Or(err, errors.Join(unknown...)); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Source, err)
		}
	}
	for image, facts := range catalog {
		if facts == nil {
			return nil, fmt.Errorf("%s: %s has no version, components or amis", path, image)
		}
		if _, err := ParseVersion(facts.Version); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, image, err)
		}
	}
	return catalog, nil
}

// Facts implements Source.
func (c Catalog) Facts(image string) (*Facts, error) {
	if c[image] == nil {
		return nil, fmt.Errorf("the releases file has no entry %s", image)
	}
	return c[image], nil
}

// Image implements Source.
func (c Catalog) Image(version string) (string, error) {
	found := ""
	for image, facts := range c {
		if facts.Version == version && (found == "" || image < found) {
			found = image
		}
	}
	if found == "" {
		return "", fmt.Errorf("the releases file has no version %s", version)
	}
	return found, nil
}
