package podrunner

import (
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// place finds, from left to right, a URL's scheme, a host:port (with the path after it, which is a URL's),
// a word with what follows it (so that a/b is no path), or an absolute path.
var place = regexp.MustCompile(`\w+://|((?:\[::\]|[\w.-]*):\d+)\b[\w./-]*|[\w.+-][\w./+-]*|(/[\w./-]+)`)

// ownHosts are the ways in which a pod names itself.
var ownHosts = []string{"", "0.0.0.0", "::", "localhost", "127.0.0.1"}

func (l *Launch) mapArgs(args []string) []string {
	mapped := make([]string, len(args))
	for i, arg := range args {
		if name, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(name, "-") {
			mapped[i] = name + "=" + l.mapValue(name, value)
		} else {
			mapped[i] = l.mapValue(args[max(0, i-1)], arg)
		}
	}
	return mapped
}

// mapValue maps the value of a flag or variable. Only its name can tell that a number is a port.
func (l *Launch) mapValue(name, value string) string {
	if strings.HasSuffix(strings.ToLower(name), "port") {
		if _, port, err := net.SplitHostPort(l.ownAddress(value)); err == nil {
			return port
		}
	}
	if strings.HasPrefix(value, "/") && place.FindString(value) == value {
		return l.Path(value)
	}
	if address := l.ownAddress(strings.TrimPrefix(value, ":")); address != "" && value[0] == ':' {
		return address
	}
	return l.mapText(value)
}

// mapText maps the hosts and mounted paths in any text. Other paths may be a URL's, so they stay.
func (l *Launch) mapText(text string) string {
	return place.ReplaceAllStringFunc(text, func(match string) string {
		groups := place.FindStringSubmatch(match)
		if address := groups[1]; address != "" {
			return l.mapAddress(address) + strings.TrimPrefix(match, address)
		}
		if path := groups[2]; path != "" && !strings.HasPrefix(l.Path(path), l.root) {
			return l.Path(path)
		}
		return match
	})
}

func (l *Launch) mapAddress(address string) string {
	if mapped, ok := l.container.pod.hosts[address]; ok {
		return mapped
	}
	// In running text a bare :8080 is more likely the end of a JSON field than an address.
	if host, port, err := net.SplitHostPort(address); err == nil && host != "" && slices.Contains(ownHosts, host) && l.ownAddress(port) != "" {
		return l.ownAddress(port)
	}
	return address
}

func (l *Launch) ownAddress(port string) string {
	number, err := strconv.ParseInt(port, 10, 32)
	if err != nil {
		return ""
	}
	return l.container.pod.Address(int32(number))
}

// portsOf returns the ports that a container declares or is probed on.
func portsOf(container corev1.Container) []int32 {
	var ports []int32
	for _, port := range container.Ports {
		ports = append(ports, port.ContainerPort)
	}
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		switch {
		case probe == nil:
		case probe.HTTPGet != nil:
			ports = append(ports, portNumber(container, probe.HTTPGet.Port))
		case probe.TCPSocket != nil:
			ports = append(ports, portNumber(container, probe.TCPSocket.Port))
		}
	}
	return ports
}

func portNumber(container corev1.Container, port intstr.IntOrString) int32 {
	for _, declared := range container.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return declared.ContainerPort
		}
	}
	return port.IntVal
}
