package controller

import (
	"context"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
)

// lookups are one controller's questions to registries and the update service, and their answers.
type lookups struct {
	facts  *release.Background[*release.Facts]
	images *release.Background[string]
}

func newLookups(ctx context.Context, wake func()) lookups {
	return lookups{facts: release.NewBackground[*release.Facts](ctx, wake), images: release.NewBackground[string](ctx, wake)}
}

// backgroundSource is a release.Source that never waits for the network.
type backgroundSource struct {
	lookups
	remote hosted.Releases
}

func (s *session) releases(known lookups, inputs *hosted.Inputs) release.Source {
	return backgroundSource{lookups: known, remote: hosted.Releases{Inputs: inputs, Registry: s.registry, Mirrors: s.options.Mirrors, UpdateService: s.options.UpdateService}}
}

func (b backgroundSource) Facts(image string) (*release.Facts, error) {
	return b.facts.Get(image, func(ctx context.Context) (*release.Facts, error) { return b.remote.Facts(ctx, image) })
}

func (b backgroundSource) Image(version string) (string, error) {
	return b.images.Get(version, func(ctx context.Context) (string, error) { return b.remote.Image(ctx, version) })
}
