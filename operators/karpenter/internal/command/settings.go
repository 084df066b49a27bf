package command

import (
	"cmp"
	"fmt"
	"net/url"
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
	flags     *pflag.FlagSet
	given     controller.Options
	overrides []string
}

func (s *settings) addTo(all *pflag.FlagSet) {
	flags := pflag.NewFlagSet(controller.Name, pflag.ContinueOnError)
	s.flags = flags
	flags.StringVar(&s.given.Component.ControlPlaneOperatorImage, "control-plane-operator-image", "",
		"Image of the two helpers in Karpenter's pod. Default: that of the control plane's Deployment control-plane-operator.")
	flags.StringVar(&s.given.HyperShiftOperatorImage, "hypershift-operator-image", "", "Last resort for the image of the API proxy on nodes behind an HTTPS proxy.")
	flags.StringVar(&s.given.IgnitionEndpoint, "ignition-endpoint", "", "host[:port] of the one cluster's ignition server. Default: its HostedCluster's status.ignitionEndpoint.")
	flags.StringArrayVar(&s.overrides, "registry-overrides", nil, "Mirrors to read release images from, as source=mirror,source=mirror.")
	flags.StringVar(&s.given.UpdateService, "update-service", "",
		"URL of the update graph in which to find a class's spec.version. Default: the cluster's spec.updateService, else "+release.DefaultUpdateService+".")
	all.AddFlagSet(flags)
}

// options checks the flags, and adds the variables that HyperShift sets for its own operator.
func (s *settings) options(getenv func(name string) string) (controller.Options, error) {
	options := s.given
	if options.IgnitionEndpoint != "" {
		if err := ignition.CheckEndpoint(options.IgnitionEndpoint); err != nil {
			return options, fmt.Errorf("--ignition-endpoint: %w", err)
		}
	}
	if service, err := url.Parse(options.UpdateService); options.UpdateService != "" && (err != nil || service.Scheme != "https" || service.Host == "") {
		return options, fmt.Errorf("--update-service: %q is not an https URL", options.UpdateService)
	}
	fromHyperShift, err := release.ParseMirrors(getenv("OPENSHIFT_IMG_OVERRIDES"))
	if err != nil {
		return options, fmt.Errorf("OPENSHIFT_IMG_OVERRIDES: %w", err)
	}
	fromFlag, err := release.ParseMirrors(strings.Join(s.overrides, ","))
	if err != nil {
		return options, fmt.Errorf("--registry-overrides: %w", err)
	}
	options.Mirrors = slices.Concat(fromHyperShift, fromFlag)
	options.Component.KarpenterImage = getenv("KARPENTER_IMAGE_AWS")
	options.Component.RHOBS = getenv("RHOBS_MONITORING") == "1"
	eitherCase := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	options.Component.Proxy = httpproxy.Config{HTTPProxy: eitherCase("HTTP_PROXY"), HTTPSProxy: eitherCase("HTTPS_PROXY"), NoProxy: eitherCase("NO_PROXY")}
	return options, nil
}
