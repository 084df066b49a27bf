package site

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/relay"
)

// The stand-ins listen on loopback. The local cluster's pods share that; a real cluster's are given a way to it.

// offer relays to a loopback address from the address at which the nodes reach this machine.
func (s *Site) offer(ctx context.Context, loopback string) (string, error) {
	var nodes corev1.NodeList
	if err := s.Client.List(ctx, &nodes); err != nil {
		return "", err
	}
	for _, node := range nodes.Items {
		for _, address := range node.Status.Addresses {
			if address.Type != corev1.NodeInternalIP {
				continue
			}
			// This sends nothing. It only has the kernel pick a route.
			route, err := new(net.Dialer).DialContext(ctx, "udp", net.JoinHostPort(address.Address, "9"))
			if err != nil {
				return "", err
			}
			own := route.LocalAddr().(*net.UDPAddr).IP.String()
			_ = route.Close()
			return relay.Start(s.lifetime, net.JoinHostPort(own, "0"), loopback)
		}
	}
	return "", errors.New("no Node has an InternalIP")
}

// ServeAs makes a loopback address reachable as name:port in a namespace. On the local cluster, podrunner's Hosts does that.
func (s *Site) ServeAs(ctx context.Context, namespace, name string, port int32, loopback string) error {
	if s.IsLocal() {
		return nil
	}
	offered, err := s.offer(ctx, loopback)
	if err != nil {
		return err
	}
	address := netip.MustParseAddrPort(offered)
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{discoveryv1.LabelServiceName: name}}
	return errors.Join(
		s.Client.Create(ctx, &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: port}}}}),
		s.Client.Create(ctx, &discoveryv1.EndpointSlice{
			ObjectMeta: meta, AddressType: discoveryv1.AddressTypeIPv4,
			Endpoints: []discoveryv1.Endpoint{{Addresses: []string{address.Addr().String()}}},
			Ports:     []discoveryv1.EndpointPort{{Name: new(""), Port: new(int32(address.Port()))}},
		}))
}

// shareLoopback puts loopback addresses on a pod's own. Its container is an ephemeral one, which can be added to a pod that OLM owns.
func (s *Site) shareLoopback(ctx context.Context, pod *corev1.Pod, addresses []string) error {
	const name = "relay"
	if s.IsLocal() || len(addresses) == 0 || slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool { return c.Name == name }) {
		return nil
	}
	args := []string{"relay"}
	for _, address := range addresses {
		offered, err := s.offer(ctx, address)
		if err != nil {
			return err
		}
		args = append(args, address+"="+offered)
	}
	pod.Spec.EphemeralContainers = append(pod.Spec.EphemeralContainers, corev1.EphemeralContainer{
		Name: name, Image: s.StandInImage(), Args: args, SecurityContext: pod.Spec.Containers[0].SecurityContext,
	})
	return s.Client.SubResource("ephemeralcontainers").Update(ctx, pod)
}
