package hosted

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
)

// Releases looks releases up with a hosted cluster's pull secret, trust bundle, mirrors and channel.
type Releases struct {
	*Inputs
	Registry *release.Registry
	// Mirrors and UpdateService are the operator's, and come before the cluster's own.
	Mirrors       []release.Mirror
	UpdateService string
}

// Facts reads a release image.
func (r Releases) Facts(ctx context.Context, image string) (_ *release.Facts, err error) {
	access := release.Access{Mirrors: slices.Clone(r.Mirrors)}
	if access.PullSecret, err = r.SecretValue(PullSecret, corev1.DockerConfigJsonKey); err != nil {
		return nil, err
	}
	if access.TrustBundle, err = r.TrustedCertificates(); err != nil {
		return nil, err
	}
	for _, source := range r.Spec.ImageContentSources {
		for _, mirror := range source.Mirrors {
			access.Mirrors = append(access.Mirrors, release.Mirror{Source: source.Source, Mirror: mirror, DigestsOnly: true})
		}
	}
	return r.Registry.Read(ctx, image, access)
}

// Image asks the update service for a version's image.
func (r Releases) Image(ctx context.Context, version string) (string, error) {
	bundle, err := r.TrustedCertificates()
	if err != nil {
		return "", err
	}
	service := cmp.Or(r.UpdateService, string(r.Spec.UpdateService), release.DefaultUpdateService)
	return release.Resolve(ctx, release.Query{Service: service, Channel: r.Spec.Channel, Version: version}, release.Access{TrustBundle: bundle})
}

// Waiting returns a source that waits for each answer, until ctx ends.
func (r Releases) Waiting(ctx context.Context) release.Source { return waitingSource{ctx, r} }

type waitingSource struct {
	ctx    context.Context
	remote Releases
}

func (s waitingSource) Facts(image string) (*release.Facts, error) {
	return s.remote.Facts(s.ctx, image)
}

func (s waitingSource) Image(version string) (string, error) { return s.remote.Image(s.ctx, version) }
