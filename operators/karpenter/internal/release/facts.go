// Package release finds OpenShift releases by version, and reads from their images what nodes and Karpenter need.
package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	imagev1 "github.com/openshift/api/image/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// The files of a release image that are read.
const (
	ImageReferencesFile = "release-manifests/image-references"
	BootImagesFile      = "release-manifests/0000_50_installer_coreos-bootimages.yaml"
)

// The components of a release that are used.
const (
	KarpenterComponent  = "aws-karpenter-provider-aws"
	HAProxyComponent    = "haproxy-router"
	HyperShiftComponent = "hypershift"
)

// OSStream is the operating system that nodes boot.
const OSStream = "rhel-9"

// Facts is what is needed of a release.
type Facts struct {
	Version string `json:"version"`
	// Components gives the image of each component.
	Components map[string]string `json:"components"`
	// AMIs gives the boot image for each region and then architecture, amd64 or arm64.
	AMIs map[string]map[string]string `json:"amis"`
}

// Source finds releases. A lookup that has begun in the background returns ErrPending.
type Source interface {
	// Facts describes a release image.
	Facts(image string) (*Facts, error)
	// Image returns the release image of a version.
	Image(version string) (string, error)
}

// ErrPending says that there is no answer yet.
var ErrPending = errors.New("the lookup is under way")

var amiPattern = regexp.MustCompile(`^ami-[0-9a-z]{1,59}$`)

// BootImages returns a region's AMIs by architecture. One is enough.
func (f *Facts) BootImages(region string) (map[string]string, error) {
	if len(f.AMIs[region]) == 0 {
		return nil, fmt.Errorf("release %s has no AMI in region %s", f.Version, region)
	}
	for _, ami := range f.AMIs[region] {
		if !amiPattern.MatchString(ami) {
			return nil, fmt.Errorf("release %s gives %q as an AMI in region %s", f.Version, ami, region)
		}
	}
	return f.AMIs[region], nil
}

// Component returns the image of a component.
func (f *Facts) Component(name string) (string, error) {
	if f.Components[name] == "" {
		return "", fmt.Errorf("release %s has no image %s", f.Version, name)
	}
	return f.Components[name], nil
}

// parseFacts reads the two files of a release image.
func parseFacts(imageReferences, bootImages []byte) (*Facts, error) {
	var references imagev1.ImageStream
	if err := yaml.Unmarshal(imageReferences, &references); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", ImageReferencesFile, err)
	}
	if _, err := ParseVersion(references.Name); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", ImageReferencesFile, err)
	}
	facts := &Facts{Version: references.Name, Components: map[string]string{}}
	for _, tag := range references.Spec.Tags {
		if tag.From != nil {
			facts.Components[tag.Name] = tag.From.Name
		}
	}
	var err error
	if facts.AMIs, err = parseAMIs(bootImages); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", BootImagesFile, err)
	}
	return facts, nil
}

// coreOSStream is the part of CoreOS's stream metadata that lists AMIs.
type coreOSStream struct {
	Architectures map[string]struct {
		Images struct {
			AWS struct {
				Regions map[string]struct{ Image string }
			}
		}
	}
}

func parseAMIs(bootImages []byte) (map[string]map[string]string, error) {
	var configMap corev1.ConfigMap
	if err := yaml.Unmarshal(bootImages, &configMap); err != nil {
		return nil, err
	}
	var streams map[string]json.RawMessage
	if text := configMap.Data["streams"]; text != "" {
		if err := json.Unmarshal([]byte(text), &streams); err != nil {
			return nil, fmt.Errorf("key streams: %w", err)
		}
	}
	text, found := streams[OSStream]
	if !found {
		text = []byte(configMap.Data["stream"])
	}
	var stream coreOSStream
	if err := json.Unmarshal(text, &stream); err != nil {
		return nil, fmt.Errorf("no stream %s: %w", OSStream, err)
	}
	amis := map[string]map[string]string{}
	for machine, arch := range map[string]string{"x86_64": hyperv1.ArchitectureAMD64, "aarch64": hyperv1.ArchitectureARM64} {
		for region, entry := range stream.Architectures[machine].Images.AWS.Regions {
			if entry.Image == "" {
				continue
			}
			if amis[region] == nil {
				amis[region] = map[string]string{}
			}
			amis[region][arch] = entry.Image
		}
	}
	return amis, nil
}
