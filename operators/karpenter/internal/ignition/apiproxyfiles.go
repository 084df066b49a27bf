package ignition

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/netip"

	"github.com/coreos/ignition/v2/config/v3_2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"
)

const (
	proxyPodName   = "kube-apiserver-proxy"
	proxyConfigDir = "/etc/kubernetes/apiserver-proxy-config"
	proxyUser      = 1001
)

// The route is optional: not every kernel takes it for an IPv6 address.
const addressUnit = `[Unit]
Description=Local address of the hosted cluster's API server
Wants=network-online.target
After=network-online.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/sbin/ip address replace %[1]s dev lo scope host
ExecStart=-/usr/sbin/ip route replace %[1]s dev lo scope link src %[2]s
ExecStop=-/usr/sbin/ip route delete %[1]s dev lo
ExecStop=-/usr/sbin/ip address delete %[1]s dev lo

[Install]
WantedBy=multi-user.target
`

// The idle timeouts outlast the API server's watches. With a single server a health check has nothing to choose between.
const haproxyConfig = `global
  log stdout format raw local0 notice
  maxconn 7000

listen api
  mode tcp
  log global
  bind %s
  retries 3
  timeout connect 10s
  timeout client 10m
  timeout server 10m
  timeout client-fin 5s
  timeout server-fin 5s
  server hosted %s
`

// machineConfig returns the MachineConfig that runs the proxy.
func (p apiProxy) machineConfig() (*unstructured.Unstructured, error) {
	pod, err := yaml.Marshal(p.pod())
	if err != nil {
		return nil, err
	}
	address := p.listen.Addr()
	config := types.Config{
		Ignition: types.Ignition{Version: types.MaxVersion.String()},
		Storage:  types.Storage{Files: []types.File{file("/etc/kubernetes/manifests/"+proxyPodName+".yaml", pod)}},
		Systemd: types.Systemd{Units: []types.Unit{{
			Name: "apiserver-ip.service", Enabled: new(true),
			Contents: new(fmt.Sprintf(addressUnit, netip.PrefixFrom(address, address.BitLen()), address)),
		}}},
	}
	if p.via == "" {
		config.Storage.Files = append(config.Storage.Files, file(proxyConfigDir+"/haproxy.cfg", fmt.Appendf(nil, haproxyConfig, p.listen, p.target)))
	}
	text, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	document := &unstructured.Unstructured{}
	return document, document.UnmarshalJSON(fmt.Appendf(nil,
		`{"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig", "metadata": {"name": "20-apiserver-haproxy"}, "spec": {"config": %s}}`, text))
}

func file(path string, content []byte) types.File {
	return types.File{
		Path: path, Overwrite: new(true),
		Mode: new(0o644), Contents: types.Resource{Source: dataURL(content)},
	}
}

func dataURL(content []byte) *string {
	return new("data:text/plain;base64," + base64.StdEncoding.EncodeToString(content))
}

func (p apiProxy) pod() *corev1.Pod {
	container := corev1.Container{
		Image:           p.image,
		SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(proxyUser))},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("13m"), corev1.ResourceMemory: resource.MustParse("16Mi"),
		}},
	}
	var volumes []corev1.Volume
	if p.via != "" {
		container.Name = "kubernetes-default-proxy"
		container.Command = []string{
			"control-plane-operator", container.Name, "--listen-addr=" + p.listen.String(), "--proxy-addr=" + p.via, "--apiserver-addr=" + p.target,
		}
	} else {
		const mounted = "/usr/local/etc/haproxy"
		port := int32(p.listen.Port())
		container.Name, container.Command = "haproxy", []string{"haproxy", "-f", mounted}
		container.Ports = []corev1.ContainerPort{{Name: "apiserver", Protocol: corev1.ProtocolTCP, ContainerPort: port, HostPort: port}}
		container.VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: mounted}}
		// haproxy looks the API server up only as it starts, so a restart is what follows a new address.
		container.LivenessProbe = &corev1.Probe{
			InitialDelaySeconds: 120, PeriodSeconds: 120,
			HTTPGet: &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTPS, Host: p.listen.Addr().String(), Port: intstr.FromInt32(port), Path: "/version"},
		}
		volumes = []corev1.Volume{{Name: "config", HostPath: &corev1.HostPathVolumeSource{Path: proxyConfigDir}}}
	}
	return &corev1.Pod{
		APIVersion: "v1", Kind: "Pod",
		Namespace: metav1.NamespaceSystem, Name: proxyPodName, Labels: map[string]string{"k8s-app": proxyPodName},
		Spec: corev1.PodSpec{HostNetwork: true, PriorityClassName: "system-node-critical", Containers: []corev1.Container{container}, Volumes: volumes},
	}
}
