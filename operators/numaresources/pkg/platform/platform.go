// Package platform tells OpenShift, HyperShift and plain Kubernetes apart, and reads the
// cluster-wide settings that only the first two have.
package platform

import (
	"context"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Platform is a kind of cluster. A pointer to one is a command-line flag.
type Platform string

// The platforms. HyperShift is the hosted cluster, whose control plane runs elsewhere.
const (
	Kubernetes Platform = "Kubernetes"
	OpenShift  Platform = "OpenShift"
	HyperShift Platform = "HyperShift"
)

// Names of the objects that describe a cluster.
const (
	clusterVersionName = "version"
	// ConfigName names the Infrastructure and the APIServer.
	ConfigName = "cluster"
	// VersionOperatorName names the ClusterOperator that gives the version.
	VersionOperatorName = "openshift-apiserver"
)

// HasOpenShiftAPIs reports whether the cluster has SecurityContextConstraints and config.openshift.io.
func (p Platform) HasOpenShiftAPIs() bool { return p == OpenShift || p == HyperShift }

func (p Platform) String() string { return string(p) }

// Type names the flag's value in help.
func (Platform) Type() string { return "platform" }

// Set takes a platform's name in any case. The empty string leaves the platform to detection.
func (p *Platform) Set(name string) error {
	for _, known := range []Platform{"", Kubernetes, OpenShift, HyperShift} {
		if strings.EqualFold(name, string(known)) {
			*p = known
			return nil
		}
	}
	return fmt.Errorf("%q is not Kubernetes, OpenShift or HyperShift", name)
}

// Detect finds the platform. Only a definite "not there" means Kubernetes: any other failure is an error.
func Detect(ctx context.Context, cluster client.Reader) (Platform, error) {
	err := cluster.Get(ctx, client.ObjectKey{Name: clusterVersionName}, &configv1.ClusterVersion{})
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return Kubernetes, nil
	}
	if err != nil {
		return "", fmt.Errorf("detecting the platform: reading ClusterVersion %s: %w", clusterVersionName, err)
	}
	var infrastructure configv1.Infrastructure
	if err := cluster.Get(ctx, client.ObjectKey{Name: ConfigName}, &infrastructure); err != nil {
		return "", fmt.Errorf("telling OpenShift from HyperShift (or pass --platform): reading Infrastructure %s: %w", ConfigName, err)
	}
	if infrastructure.Status.ControlPlaneTopology == configv1.ExternalTopologyMode {
		return HyperShift, nil
	}
	return OpenShift, nil
}

// Info is what renderers need to know about the cluster.
type Info struct {
	Platform Platform
	// Version is OpenShift's. It is nil on plain Kubernetes.
	Version *version.Version
	TLS     TLS
}

// AtLeast reports whether the cluster is OpenShift or HyperShift of that minor release or a later one.
func (i Info) AtLeast(major, minor uint) bool {
	return i.Version != nil && i.Version.AtLeast(version.MajorMinor(major, minor))
}

// Describe reads the settings that may change while an operator runs. A version that is not nil overrides the cluster's.
func Describe(ctx context.Context, cluster client.Reader, platform Platform, override *version.Version) (Info, error) {
	info := Info{Platform: platform}
	if !platform.HasOpenShiftAPIs() {
		return info, nil
	}
	var err error
	if info.Version = override; override == nil {
		if info.Version, err = readVersion(ctx, cluster); err != nil {
			return Info{}, fmt.Errorf("finding the OpenShift version (or pass --platform-version): %w", err)
		}
	}
	info.TLS, err = readTLS(ctx, cluster)
	return info, err
}

func readVersion(ctx context.Context, cluster client.Reader) (*version.Version, error) {
	var operator configv1.ClusterOperator
	if err := cluster.Get(ctx, client.ObjectKey{Name: VersionOperatorName}, &operator); err != nil {
		return nil, fmt.Errorf("reading ClusterOperator %s: %w", VersionOperatorName, err)
	}
	if len(operator.Status.Versions) == 0 {
		return nil, fmt.Errorf("ClusterOperator %s reports no version", VersionOperatorName)
	}
	return version.ParseGeneric(operator.Status.Versions[0].Version)
}
