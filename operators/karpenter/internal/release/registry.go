package release

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	imagespec "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"k8s.io/utils/lru"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

const (
	// maxUnpacked bounds all the layers that are read of one image. Both files are in a release's top layer, which is far smaller.
	maxUnpacked = 512 << 20
	maxFile     = 8 << 20
	maxCached   = 64
)

// Registry reads release images. All hosted clusters share one.
type Registry struct {
	// byDigest is asked only once a cluster's own credentials have got the manifest.
	byDigest *lru.Cache
}

// NewRegistry returns a Registry that has read nothing yet.
func NewRegistry() *Registry { return &Registry{byDigest: lru.New(maxCached)} }

// Read returns the facts of a release image, from the first of its locations that has it. The caller must not change them.
func (r *Registry) Read(ctx context.Context, image string, access Access) (*Facts, error) {
	transport, err := access.transport()
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	var failures []string
	for _, location := range locations(image, access.Mirrors) {
		facts, err := r.readAt(ctx, location, access, transport)
		if err == nil {
			return facts, nil
		}
		failures = append(failures, fmt.Sprintf("reading %s: %v", location, err))
	}
	return nil, errors.New(strings.Join(failures, "; "))
}

func (r *Registry) readAt(ctx context.Context, location string, access Access, transport *guardedTransport) (*Facts, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	reference, err := name.ParseReference(location)
	if err != nil {
		return nil, err
	}
	credentials, err := access.credentials(reference.Context().Name())
	if err != nil {
		return nil, err
	}
	manifest, err := remote.Get(reference, remote.WithContext(ctx), remote.WithAuth(credentials), remote.WithTransport(transport),
		remote.WithPlatform(imagespec.Platform{OS: "linux", Architecture: runtime.GOARCH}), remote.WithUserAgent("karpenter-operator/"+cli.Version()),
		remote.WithRetryStatusCodes()) // the caller tries again, and the next location may be well
	if err != nil {
		return nil, err
	}
	if facts, cached := r.byDigest.Get(manifest.Digest); cached {
		return facts.(*Facts), nil
	}
	image, err := manifest.Image()
	if err != nil {
		return nil, err
	}
	files, err := extract(image, maxUnpacked, ImageReferencesFile, BootImagesFile)
	if err != nil {
		return nil, err
	}
	facts, err := parseFacts(files[ImageReferencesFile], files[BootImagesFile])
	if err == nil {
		r.byDigest.Add(manifest.Digest, facts)
	}
	return facts, err
}

// extract reads layers from the top until it has all the files.
func extract(image imagespec.Image, allowance int64, names ...string) (map[string][]byte, error) {
	layers, err := image.Layers()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	missing := func(name string) bool { return files[name] == nil && slices.Contains(names, name) }
	for _, layer := range slices.Backward(layers) {
		content, err := layer.Uncompressed()
		if err != nil {
			return nil, err
		}
		if err := errors.Join(scan(&boundedReader{ReadCloser: content, left: &allowance}, missing, files), content.Close()); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(names, missing) {
			return files, nil
		}
	}
	return nil, fmt.Errorf("it has no %s, so it is not an OpenShift release", names[slices.IndexFunc(names, missing)])
}

func scan(layer io.Reader, wanted func(name string) bool, files map[string][]byte) error {
	archive := tar.NewReader(layer)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// A layer's digest is checked only once its last byte is read.
			_, err = io.Copy(io.Discard, layer)
			return err
		} else if err != nil {
			return err
		}
		name := path.Clean("/" + header.Name)[1:]
		if header.Typeflag != tar.TypeReg || !wanted(name) {
			continue
		}
		if header.Size > maxFile {
			return fmt.Errorf("%s: %w", name, errTooLarge)
		}
		if files[name], err = io.ReadAll(archive); err != nil {
			return err
		}
	}
}
