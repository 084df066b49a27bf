package command

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpproxy"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
)

// settings are the flags that running and rendering share.
type settings struct {
	given     controller.Options
	overrides []string
}

func (s *settings) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&s.given.Component.ControlPlaneOperatorImage, "control-plane-operator-image", "",
		"Image of the two helpers in Karpenter's pod. Default: that of the control plane's Deployment control-plane-operator.")
	flags.StringVar(&s.given.HyperShiftOperatorImage, "hypershift-operator-image", "", "Last resort for the image of the API proxy on nodes behind an HTTPS proxy.")
	flags.StringVar(&s.given.IgnitionEndpoint, "ignition-endpoint", "", "host[:port] of the one cluster's ignition server. Default: its HostedCluster's status.ignitionEndpoint.")
	flags.StringArrayVar(&s.overrides, "registry-overrides", nil, "Mirrors to read release images from, as source=mirror,source=mirror.")
	flags.StringVar(&s.given.UpdateService, "update-service", "",
		"URL of the update graph in which to find a class's spec.version. Default: the cluster's spec.updateService, else "+release.DefaultUpdateService+".")
}

// options checks the flags, and adds the variables that HyperShift sets for its own operator.
func (s *settings) options() (controller.Options, error) {
	options := s.given
	if options.IgnitionEndpoint != "" {
		if err := ignition.CheckEndpoint(options.IgnitionEndpoint); err != nil {
			return options, fmt.Errorf("--ignition-endpoint: %w", err)
		}
	}
	if service, err := url.Parse(options.UpdateService); options.UpdateService != "" && (err != nil || service.Scheme != "https" || service.Host == "") {
		return options, fmt.Errorf("--update-service: %q is not an https URL", options.UpdateService)
	}
	fromHyperShift, err := release.ParseMirrors(os.Getenv("OPENSHIFT_IMG_OVERRIDES"))
	if err != nil {
		return options, fmt.Errorf("OPENSHIFT_IMG_OVERRIDES: %w", err)
	}
	fromFlag, err := release.ParseMirrors(strings.Join(s.overrides, ","))
	if err != nil {
		return options, fmt.Errorf("--registry-overrides: %w", err)
	}
	options.Mirrors = slices.Concat(fromHyperShift, fromFlag)
	options.Component.KarpenterImage = os.Getenv("KARPENTER_IMAGE_AWS")
	options.Component.RHOBS = os.Getenv("RHOBS_MONITORING") == "1"
	options.Component.Proxy = *httpproxy.FromEnvironment()
	return options, nil
}
