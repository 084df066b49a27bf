// Command release writes each operator's OLM bundle, the catalog, its one-file install and its alert rules, as asked.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/nodeworks-operators/nodeworks/tools/release/internal/alerts"
	"github.com/nodeworks-operators/nodeworks/tools/release/internal/bundle"
	"github.com/nodeworks-operators/nodeworks/tools/release/internal/sources"
)

type options struct{ sources, registry, version, digests, bundles, installs, alerts string }

func main() {
	var o options
	flag.StringVar(&o.sources, "sources", "manifests", "Folder of the kustomize sources.")
	flag.StringVar(&o.registry, "registry", "", "Prefix of the images' names.")
	flag.StringVar(&o.version, "version", "", "Semantic version, which is also the images' tag.")
	flag.StringVar(&o.digests, "digests", "", "Folder with a file for each image that was pushed, which holds its digest.")
	flag.StringVar(&o.bundles, "bundles", "", "Folder in which to write <operator>/bundle and catalog.")
	flag.StringVar(&o.installs, "installs", "", "Folder in which to write nodeworks-<operator>.yaml.")
	flag.StringVar(&o.alerts, "alerts", "", "Folder in which to write rules/ and prometheusrules/.")
	flag.Parse()
	if err := o.run(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (o options) run() error {
	version, err := semver.Parse(o.version)
	if err != nil || len(version.Build) > 0 {
		return fmt.Errorf("the version %q must be like 1.2.3 or 1.2.3-rc.1", o.version)
	}
	names, err := sources.Names(o.sources)
	for _, name := range names {
		err = errors.Join(err, o.release(name, version))
	}
	return err
}

func (o options) release(name string, version semver.Version) error {
	image, imageErr := o.image(name)
	bundleImage, bundleErr := o.image(name + "-bundle")
	operator, err := sources.Load(o.sources, name, image)
	if err := errors.Join(imageErr, bundleErr, err); err != nil {
		return err
	}
	b, err := bundle.New(operator, version)
	if err == nil && o.bundles != "" {
		err = errors.Join(b.Write(filepath.Join(o.bundles, name, "bundle")), b.WriteToCatalog(filepath.Join(o.bundles, "catalog"), bundleImage))
	}
	if err == nil && o.alerts != "" {
		err = alerts.Write(filepath.Join(o.sources, "monitoring"), o.alerts, name)
	}
	if err != nil || o.installs == "" {
		return err
	}
	if err := operator.LabelVersion(o.version); err != nil {
		return err
	}
	install, err := operator.Objects.AsYaml()
	header := fmt.Sprintf("# To remove the operator and nothing that should outlive it:\n#   kubectl delete -f THIS_FILE -l app.kubernetes.io/name=%s-operator\n", name)
	return errors.Join(err, os.WriteFile(filepath.Join(o.installs, b.Package()+".yaml"), append([]byte(header), install...), 0o644))
}

func (o options) image(name string) (sources.Image, error) {
	image := sources.Image{Repository: o.registry + "/" + name, Tag: o.version}
	if o.digests == "" {
		return image, nil
	}
	digest, err := os.ReadFile(filepath.Join(o.digests, name))
	if errors.Is(err, fs.ErrNotExist) {
		return image, nil
	}
	image.Digest = strings.TrimSpace(string(digest))
	return image, err
}
