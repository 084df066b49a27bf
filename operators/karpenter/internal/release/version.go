package release

import (
	"fmt"

	"github.com/blang/semver/v4"
)

const (
	oldestMinor = 14
	// firstMinorOf5 is what 5.0 counts as in the 4 series.
	firstMinorOf5 = 23
	maxSkew       = 3
)

// Version is an OpenShift version, in which 5.0 follows 4.22 as 4.23 does.
type Version struct {
	text string
	// in4 is the version as the 4 series would number it.
	in4 semver.Version
}

// ParseVersion parses a semantic version of OpenShift 4 or 5.
func ParseVersion(text string) (Version, error) {
	parsed, err := semver.Parse(text)
	if err != nil {
		return Version{}, fmt.Errorf("%q is not a semantic version: %w", text, err)
	}
	if parsed.Major != 4 && parsed.Major != 5 || parsed.Minor > 999 {
		return Version{}, fmt.Errorf("%s is not a version of OpenShift 4 or 5", text)
	}
	if parsed.Major == 5 {
		parsed.Major, parsed.Minor = 4, parsed.Minor+firstMinorOf5
	}
	return Version{text: text, in4: parsed}, nil
}

func (v Version) String() string { return v.text }

// NodesTakeTLSProfile reports whether the cluster's TLS profile is part of this release's node config.
func (v Version) NodesTakeTLSProfile() bool { return v.in4.Minor >= firstMinorOf5 }

// CheckAllowed returns why nodes cannot have this version, if so. running is theirs now, or nil.
func (v Version) CheckAllowed(controlPlane Version, running *Version) error {
	switch {
	case v.in4.Minor < oldestMinor:
		return fmt.Errorf("%s is older than 4.%d, the oldest release that is supported", v, oldestMinor)
	case v.in4.Minor > controlPlane.in4.Minor:
		return fmt.Errorf("%s is of a later minor release than the control plane's %s", v, controlPlane)
	case running != nil && v.in4.Minor < running.in4.Minor:
		return fmt.Errorf("%s is of an earlier minor release than %s, which the nodes run; use another class for it", v, running)
	}
	return nil
}

// CheckSkew returns why nodes of this version are not supported beside the control plane, if so.
func (v Version) CheckSkew(controlPlane Version) error {
	switch {
	case v.in4.GT(controlPlane.in4):
		return fmt.Errorf("%s is newer than the control plane's %s", v, controlPlane)
	case controlPlane.in4.Minor-v.in4.Minor > maxSkew:
		return fmt.Errorf("%s is more than %d minor releases behind the control plane's %s", v, maxSkew, controlPlane)
	}
	return nil
}
