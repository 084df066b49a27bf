package ignition

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"golang.org/x/net/http/httpproxy"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// apiProxy makes the API server answer, on every node, at the address that the kubernetes Service points to.
// Each address has been parsed, so it is safe to write into a unit, a command or haproxy's config.
type apiProxy struct {
	listen netip.AddrPort
	// target is the API server's host:port. via is that of an HTTP proxy on the way, or "".
	target, via string
	image       string
}

func newAPIProxy(source Source) (proxy apiProxy, err error) {
	if proxy.listen, err = advertisedAddress(source.Spec.Networking); err != nil {
		return proxy, err
	}
	if proxy.target, err = apiServerAddress(source.Inputs); err != nil {
		return proxy, err
	}
	httpsProxy := source.Proxy().HTTPSProxy
	if httpsProxy == "" || isPrivate(source.Plane) || proxy.exempt(source.Plane) {
		proxy.image, err = source.Release.Component(release.HAProxyComponent)
		return proxy, err
	}
	if proxy.via, err = hostPort(httpsProxy); err != nil {
		return proxy, fmt.Errorf("spec.configuration.proxy.httpsProxy of the hosted cluster: %w", err)
	}
	// The management cluster's copy comes last, because it may be in a registry that nodes cannot reach.
	proxy.image = cmp.Or(source.Annotations[hyperv1.ControlPlaneOperatorImageAnnotation],
		source.Release.Components[release.HyperShiftComponent], source.ControlPlaneOperatorImage)
	if proxy.image == "" {
		return proxy, fmt.Errorf("release %s has no image %s; set --control-plane-operator-image", source.Release.Version, release.HyperShiftComponent)
	}
	return proxy, nil
}

func advertisedAddress(networking hyperv1.ClusterNetworking) (netip.AddrPort, error) {
	fallback := "172.20.0.1"
	if len(networking.ServiceNetwork) > 0 && networking.ServiceNetwork[0].CIDR.IP.To4() == nil {
		fallback = "fd00::1"
	}
	chosen := ptr.Deref(networking.APIServer, hyperv1.APIServerNetworking{})
	address, err := netip.ParseAddr(ptr.Deref(chosen.AdvertiseAddress, fallback))
	if err != nil || address.Zone() != "" {
		return netip.AddrPort{}, errors.New("spec.networking.apiServer.advertiseAddress of the hosted cluster is not an IP address")
	}
	port := ptr.Deref(chosen.Port, 6443)
	if len(validation.IsValidPortNum(int(port))) > 0 {
		return netip.AddrPort{}, fmt.Errorf("spec.networking.apiServer.port of the hosted cluster is %d, which is not a port", port)
	}
	return netip.AddrPortFrom(address, uint16(port)), nil
}

func isPrivate(plane *hosted.Plane) bool {
	access := plane.Spec.Platform.AWS.EndpointAccess
	return access == hyperv1.Private || access == hyperv1.PublicAndPrivate
}

func apiServerAddress(in *hosted.Inputs) (string, error) {
	if isPrivate(in.Plane) {
		port := "443"
		if slices.ContainsFunc(in.Spec.Services, func(service hyperv1.ServicePublishingStrategyMapping) bool {
			return service.Service == hyperv1.APIServer && service.Type == hyperv1.LoadBalancer
		}) {
			port = "6443"
		}
		// No API server has checked a name that comes from a file.
		if len(validation.IsDNS1123Subdomain(in.Name)) > 0 {
			return "", fmt.Errorf("the name %q of the HostedControlPlane cannot be part of a host name", in.Name)
		}
		return net.JoinHostPort("api."+in.Name+".hypershift.local", port), nil
	}
	if in.Status.KubeConfig == nil {
		return "", condition.Refuse(v1.ReasonWaitingForInput, "waiting for status.kubeConfig of HostedControlPlane %s", in.Name)
	}
	name := in.Status.KubeConfig.Name
	server := hosted.Server(in.Secrets[name])
	if server == "" {
		return "", condition.Refuse(v1.ReasonWaitingForInput, "waiting for a server in key %s of Secret %s/%s", hosted.KubeconfigKey, in.Namespace, name)
	}
	address, err := hostPort(server)
	if err != nil {
		return "", fmt.Errorf("the server in Secret %s: %w", name, err)
	}
	return address, nil
}

// hostPort returns the host:port of a URL. Its errors do not repeat the URL, which may hold a password.
func hostPort(address string) (string, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", errors.New("it is not an http or https URL")
	}
	host := parsed.Hostname()
	// Lower case is shorter for the two letters beyond ASCII that it turns into letters of a DNS name.
	lower := strings.ToLower(host)
	if net.ParseIP(host) == nil && (len(lower) != len(host) || len(validation.IsDNS1123Subdomain(strings.TrimSuffix(lower, "."))) > 0) {
		return "", errors.New("its host is neither a DNS name nor an IP address")
	}
	port := cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme])
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", errors.New("its port is not between 1 and 65535")
	}
	return net.JoinHostPort(host, port), nil
}

// exempt reports whether the user's noProxy covers the API server, by the usual rules or by HyperShift's further ones.
func (p apiProxy) exempt(plane *hosted.Plane) bool {
	cluster := plane.Proxy()
	if cluster.NoProxy == "" {
		return false
	}
	choose := (&httpproxy.Config{HTTPSProxy: "proxy.invalid", NoProxy: cluster.NoProxy}).ProxyFunc()
	for _, host := range []string{p.target, p.listen.String()} {
		if via, _ := choose(&url.URL{Scheme: "https", Host: host}); via == nil {
			return true
		}
	}
	network := plane.Spec.Networking
	return slices.ContainsFunc(splitList(cluster.NoProxy), func(entry string) bool {
		return strings.Contains(entry, "kubernetes") ||
			len(network.ServiceNetwork) > 0 && entry == network.ServiceNetwork[0].CIDR.String() ||
			len(network.ClusterNetwork) > 0 && entry == network.ClusterNetwork[0].CIDR.String()
	})
}
