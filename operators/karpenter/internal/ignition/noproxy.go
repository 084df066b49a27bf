package ignition

import (
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_2/types"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
)

// clusterProxy returns the proxy through which a node fetches its payload.
func clusterProxy(plane *hosted.Plane) types.Proxy {
	var proxy types.Proxy
	cluster := plane.Proxy()
	if cluster.HTTPProxy == "" && cluster.HTTPSProxy == "" {
		return proxy
	}
	if cluster.HTTPProxy != "" {
		proxy.HTTPProxy = &cluster.HTTPProxy
	}
	if cluster.HTTPSProxy != "" {
		proxy.HTTPSProxy = &cluster.HTTPSProxy
	}
	instances := "." + plane.Region() + ".compute.internal"
	if plane.Region() == "us-east-1" {
		instances = ".ec2.internal"
	}
	direct := slices.Concat(
		[]string{"localhost", "127.0.0.1", ".svc", ".cluster.local", ".local", "169.254.169.254", instances}, networks(plane), splitList(cluster.NoProxy))
	slices.Sort(direct)
	for _, entry := range slices.Compact(direct) {
		proxy.NoProxy = append(proxy.NoProxy, types.NoProxyItem(entry))
	}
	return proxy
}

// networks returns all of a cluster's CIDRs, sorted.
func networks(plane *hosted.Plane) []string {
	var cidrs []string
	for _, entry := range plane.Spec.Networking.MachineNetwork {
		cidrs = append(cidrs, entry.CIDR.String())
	}
	for _, entry := range plane.Spec.Networking.ClusterNetwork {
		cidrs = append(cidrs, entry.CIDR.String())
	}
	for _, entry := range plane.Spec.Networking.ServiceNetwork {
		cidrs = append(cidrs, entry.CIDR.String())
	}
	slices.Sort(cidrs)
	return cidrs
}

func splitList(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}
