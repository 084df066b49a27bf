package rte

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"

	ignition "github.com/coreos/ignition/v2/config/v3_2/types"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// SELinuxPolicy is a way to let the exporter reach the kubelet's socket.
type SELinuxPolicy struct {
	// Type is the exporter's SELinux type.
	Type string
	// SCC names the SecurityContextConstraints that grant the type.
	SCC string
}

var (
	// BuiltInPolicy is part of every node from OpenShift 4.18 on.
	BuiltInPolicy = SELinuxPolicy{Type: "container_device_plugin_t", SCC: "resource-topology-exporter-v2"}
	// LegacyPolicy is installed by a MachineConfig, and so costs each node a reboot.
	LegacyPolicy = SELinuxPolicy{Type: "rte.process", SCC: "resource-topology-exporter"}
)

func (p SELinuxPolicy) options() *corev1.SELinuxOptions {
	return &corev1.SELinuxOptions{Type: p.Type, Level: "s0"}
}

// constraints fills in every list, because the schema requires some that Go would send as null.
func (p SELinuxPolicy) constraints(account *corev1.ServiceAccount) *securityv1.SecurityContextConstraints {
	return &securityv1.SecurityContextConstraints{
		Name:                     p.SCC,
		Users:                    []string{fmt.Sprintf("system:serviceaccount:%s:%s", account.Namespace, account.Name)},
		Priority:                 new(int32(0)),
		AllowHostDirVolumePlugin: true,
		AllowPrivilegeEscalation: new(false),
		AllowedCapabilities:      []corev1.Capability{},
		DefaultAddCapabilities:   []corev1.Capability{},
		RequiredDropCapabilities: []corev1.Capability{"ALL"},
		SeccompProfiles:          []string{"runtime/default"},
		SELinuxContext:           securityv1.SELinuxContextStrategyOptions{Type: securityv1.SELinuxStrategyMustRunAs, SELinuxOptions: p.options()},
		RunAsUser:                securityv1.RunAsUserStrategyOptions{Type: securityv1.RunAsUserStrategyRunAsAny},
		FSGroup:                  securityv1.FSGroupStrategyOptions{Type: securityv1.FSGroupStrategyRunAsAny},
		SupplementalGroups:       securityv1.SupplementalGroupsStrategyOptions{Type: securityv1.SupplementalGroupsStrategyRunAsAny},
		Volumes: []securityv1.FSType{
			securityv1.FSTypeConfigMap, securityv1.FSTypeDownwardAPI, securityv1.FSTypeEmptyDir,
			securityv1.FSTypeHostPath, securityv1.FSProjected, securityv1.FSTypeSecret,
		},
	}
}

//go:embed rte.cil
var legacyPolicyModule []byte

const (
	legacyPolicyPath        = "/etc/selinux/rte.cil"
	legacyPolicyDescription = "Load the SELinux module of the topology exporter"
	legacyPolicyUnit        = `[Unit]
Description=` + legacyPolicyDescription + `
Before=kubelet.service

[Service]
Type=oneshot
ExecStart=/usr/sbin/semodule --install=` + legacyPolicyPath + `
RemainAfterExit=yes

[Install]
WantedBy=multi-user.target
`
)

func legacyPolicyMachineConfig() (*mcfgv1.MachineConfig, error) {
	config, err := json.Marshal(ignition.Config{
		Ignition: ignition.Ignition{Version: ignition.MaxVersion.String()},
		Storage: ignition.Storage{Files: []ignition.File{{
			Path: legacyPolicyPath, Overwrite: new(true),
			Mode:     new(0o644),
			Contents: ignition.Resource{Source: new("data:text/plain;charset=utf-8;base64," + base64.StdEncoding.EncodeToString(legacyPolicyModule))},
		}}},
		Systemd: ignition.Systemd{Units: []ignition.Unit{
			{Name: "rte-selinux-policy-install.service", Enabled: new(true), Contents: new(legacyPolicyUnit)},
		}},
	})
	if err != nil {
		return nil, fmt.Errorf("encoding the Ignition config: %w", err)
	}
	return &mcfgv1.MachineConfig{Spec: mcfgv1.MachineConfigSpec{Config: runtime.RawExtension{Raw: config}}}, nil
}

// HasOurPolicyUnit tells a MachineConfig that this operator made from one of the stock operator's, whose unit differs.
func HasOurPolicyUnit(config *mcfgv1.MachineConfig) bool {
	return bytes.Contains(config.Spec.Config.Raw, []byte(legacyPolicyDescription))
}
