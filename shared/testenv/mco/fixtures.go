package mco

import (
	"context"
	"path/filepath"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// PoolLabelPrefix and a pool's name make the label by which KubeletConfigs select a pool from NewPool.
const PoolLabelPrefix = "pools.operator.machineconfiguration.openshift.io/"

// CRDs returns the files of the three CRDs that the simulator needs, for testenv.Options.CRDFiles.
func CRDs(ctx context.Context) ([]string, error) {
	dir, err := testenv.ModuleFile(ctx, "github.com/openshift/api", "machineconfiguration/v1/zz_generated.crd-manifests")
	if err != nil {
		return nil, err
	}
	var files []string
	for _, name := range []string{"kubeletconfigs", "machineconfigpools-Default", "machineconfigs"} {
		files = append(files, filepath.Join(dir, "0000_80_machine-config_01_"+name+".crd.yaml"))
	}
	return files, nil
}

// NewPool returns the master or worker pool as OpenShift installs it, or a custom pool as it is usually written.
func NewPool(name string) *mcfgv1.MachineConfigPool {
	configs := &metav1.LabelSelector{MatchLabels: map[string]string{mcp.MachineConfigLabelKey: name}}
	if name != mcp.MasterPool && name != mcp.WorkerPool {
		configs = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: mcp.MachineConfigLabelKey, Operator: metav1.LabelSelectorOpIn, Values: []string{mcp.WorkerPool, name}},
		}}
	}
	return &mcfgv1.MachineConfigPool{
		Name: name, Labels: map[string]string{PoolLabelPrefix + name: ""},
		Spec: mcfgv1.MachineConfigPoolSpec{
			MachineConfigSelector: configs,
			NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{mcp.NodeRolePrefix + name: ""}},
		},
	}
}

// NewNode returns a ready Linux node with the roles. Once created, it joins its pool's config without a reboot.
func NewNode(name string, roles ...string) *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: string(corev1.Linux)}
	for _, role := range roles {
		labels[mcp.NodeRolePrefix+role] = ""
	}
	return &corev1.Node{
		Name: name, Labels: labels,
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}
