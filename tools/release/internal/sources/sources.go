// Package sources reads an operator's kustomize sources, from which every way of installing it is made.
package sources

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/filters/imagetag"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// Repository is where the project and its manual are.
const Repository = "https://github.com/nodeworks-operators/nodeworks"

// defaultRegistry is where the sources say that the images are.
const defaultRegistry = "localhost/nodeworks"

// Image names an image by its digest if that is known, and else by its tag.
type Image struct{ Repository, Tag, Digest string }

func (i Image) String() string {
	if i.Digest != "" {
		return i.Repository + "@" + i.Digest
	}
	return i.Repository + ":" + i.Tag
}

// Operator is one folder of manifests/.
type Operator struct {
	Name, Dir string
	// Image is the reference that the objects have been given.
	Image   Image
	Objects resmap.ResMap
}

// Names returns the operators that have a folder under root.
func Names(root string) ([]string, error) {
	found, err := fs.Glob(os.DirFS(root), "*/kustomization.yaml")
	for i := range found {
		found[i] = filepath.Dir(found[i])
	}
	return found, err
}

// Load builds an operator's kustomization, after those that it keeps apart so that they outlive it.
func Load(root, name string, image Image) (*Operator, error) {
	operator := &Operator{Name: name, Dir: filepath.Join(root, name), Image: image, Objects: resmap.New()}
	for _, part := range []string{"namespace", "crds", "."} {
		dir := filepath.Join(operator.Dir, part)
		if _, err := os.Stat(filepath.Join(dir, "kustomization.yaml")); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		options := krusty.MakeDefaultOptions()
		options.Reorder = krusty.ReorderOptionLegacy // namespaces and CRDs first
		objects, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
		if err == nil {
			err = operator.Objects.AppendAll(objects)
		}
		if err != nil {
			return nil, fmt.Errorf("building %s: %w", dir, err)
		}
	}
	replacement := types.Image{Name: defaultRegistry + "/" + name, NewName: image.Repository, NewTag: image.Tag}
	if image.Digest != "" {
		replacement.NewTag, replacement.Digest = "", image.Digest
	}
	return operator, operator.Objects.ApplyFilter(imagetag.LegacyFilter{ImageTag: replacement})
}

// LabelVersion records the version on the operator's Deployments, since an image that is named by its digest does not tell it.
func (o *Operator) LabelVersion(version string) error {
	for _, resource := range o.Objects.Resources() {
		if resource.GetKind() != "Deployment" {
			continue
		}
		labels := resource.GetLabels()
		labels["app.kubernetes.io/version"] = version
		if err := resource.SetLabels(labels); err != nil {
			return fmt.Errorf("labelling Deployment %s: %w", resource.GetName(), err)
		}
	}
	return nil
}

// OfKind decodes the operator's objects of one kind.
func OfKind[T any](operator *Operator, kind string) ([]T, error) {
	var all []T
	for _, resource := range operator.Objects.Resources() {
		if resource.GetKind() != kind {
			continue
		}
		var object T
		if err := yaml.UnmarshalStrict([]byte(resource.MustYaml()), &object); err != nil {
			return nil, fmt.Errorf("%s %s of %s: %w", kind, resource.GetName(), operator.Dir, err)
		}
		all = append(all, object)
	}
	return all, nil
}
