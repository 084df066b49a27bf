package nodeclass

import (
	"errors"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// pinnedRelease returns the image of spec.version.
func (p *Plan) pinnedRelease() (string, error) {
	// A release that nodes have been given stays good, whatever becomes of the update service.
	if p.current.Version() == p.Class.Spec.Version {
		return p.current.Release(), nil
	}
	wanted, controlPlane, err := p.versions()
	if err != nil {
		return "", err
	}
	var running *release.Version
	if version, err := release.ParseVersion(p.current.Version()); err == nil {
		running = &version
	}
	if err := wanted.CheckAllowed(controlPlane, running); err != nil {
		return "", err
	}
	return p.Releases.Image(p.Class.Spec.Version)
}

// versions returns spec.version and the control plane's.
func (p *Plan) versions() (wanted, controlPlane release.Version, err error) {
	if wanted, err = release.ParseVersion(p.Class.Spec.Version); err != nil {
		return wanted, controlPlane, err
	}
	text := p.DesiredVersion()
	if text == "" {
		facts, err := p.Releases.Facts(p.Spec.ReleaseImage)
		if err != nil {
			return wanted, controlPlane, err
		}
		text = facts.Version
	}
	controlPlane, err = release.ParseVersion(text)
	return wanted, controlPlane, err
}

// followedRelease returns the image for a class that follows the control plane. During an upgrade that is
// the one from before, because a kubelet must not be newer than its API server.
func (p *Plan) followedRelease() (string, error) {
	completed, upgrading := p.LastCompleted()
	if completed == nil {
		return p.Spec.ReleaseImage, nil
	}
	if !upgrading {
		// The history lags behind the spec, and may name the same release by another registry.
		facts, err := p.facts(p.Spec.ReleaseImage)
		if err != nil {
			return "", err
		}
		upgrading = facts.Version != completed.Version
	}
	switch {
	case !upgrading:
		return p.Spec.ReleaseImage, nil
	case p.current.HasToken():
		return "", condition.Refuse(v1.ReasonUpgradeInProgress, "nodes keep their release and config until the cluster's upgrade from %s is complete", completed.Version)
	}
	return completed.Image, nil
}

func (p *Plan) facts(image string) (*release.Facts, error) {
	facts, err := p.Releases.Facts(image)
	return facts, refuseAs(v1.ReasonReleaseUnavailable, err)
}

// refuseAs gives an error a reason, unless it has one or is only a lookup under way.
func refuseAs(reason string, err error) error {
	if err == nil || condition.RefusalIn(err) != nil || errors.Is(err, release.ErrPending) {
		return err
	}
	return condition.Refuse(reason, "%v", err)
}
