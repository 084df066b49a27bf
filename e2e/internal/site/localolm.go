package site

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/shared/cli/documents"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

const olmNamespace = "olm"

// startOLM runs OLM's two operators, and a registry server for each version, beside the local cluster.
func (s *Site) startOLM(ctx context.Context) error {
	if !s.IsLocal() {
		return errors.New("a real cluster must bring its own")
	}
	crds, err := testenv.ModuleFile(ctx, "github.com/operator-framework/api", "crds")
	if err != nil {
		return err
	}
	errs := []error{s.InstallCRDs(crds), s.Client.Create(ctx, &corev1.Namespace{Name: olmNamespace})}
	start := func(program string, args ...string) {
		_, err := s.StartProcess(testenv.Command{Path: filepath.Join(s.options.OLM, program), Args: args, Env: []string{"KUBECONFIG=" + s.Kubeconfig}})
		errs = append(errs, err)
	}
	start("olm", "--namespace="+olmNamespace, "--writeStatusName=", "--writePackageServerStatusName=")
	start("catalog", "--namespace="+olmNamespace, "--writeStatusName=", "--set-workload-user-id=true")

	s.catalogs = map[string]string{}
	for _, version := range []string{s.options.Version, s.options.NextVersion} {
		dir := filepath.Join(s.releaseDir(version), "inlined")
		address, addressErr := testenv.FreeAddress()
		_, port, splitErr := net.SplitHostPort(address)
		errs = append(errs, addressErr, splitErr, inlineBundles(s.releaseDir(version), dir))
		start("opm", "serve", dir, "--port", port, "--cache-dir", dir+"-cache")
		s.catalogs[version] = address
	}
	return errors.Join(errs...)
}

type property struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// inlineBundles copies a release's catalog with each bundle's objects in place of its image.
// OLM would unpack an image with a Job, which needs a real kubelet.
func inlineBundles(release, dir string) error {
	bundles, _ := filepath.Glob(filepath.Join(release, "*", "bundle")) // the pattern is well formed
	var catalog []byte
	for _, bundle := range bundles {
		blobs, blobsErr := documents.Read(nil, filepath.Join(release, "catalog", "configs", "nodeworks-"+filepath.Base(filepath.Dir(bundle))))
		objects, objectsErr := documents.Read(nil, filepath.Join(bundle, "manifests"))
		if err := errors.Join(blobsErr, objectsErr); err != nil {
			return err
		}
		for _, blob := range blobs {
			inlined, err := inline(blob.JSON, objects)
			if err != nil {
				return err
			}
			catalog = append(catalog, inlined...)
		}
	}
	return errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "catalog.json"), catalog, 0o600))
}

func inline(blob []byte, objects []documents.Document) ([]byte, error) {
	var bundle struct {
		Schema     string     `json:"schema"`
		Name       string     `json:"name"`
		Package    string     `json:"package"`
		Properties []property `json:"properties"`
	}
	if err := json.Unmarshal(blob, &bundle); err != nil || bundle.Schema != "olm.bundle" {
		return blob, err
	}
	bundle.Properties = slices.DeleteFunc(bundle.Properties, func(p property) bool { return p.Type == "olm.csv.metadata" })
	for _, object := range objects {
		value, err := json.Marshal(map[string][]byte{"data": object.JSON})
		if err != nil {
			return nil, err
		}
		bundle.Properties = append(bundle.Properties, property{"olm.bundle.object", value})
	}
	return json.Marshal(bundle)
}
