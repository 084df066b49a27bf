package nodegroups

import (
	"context"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
)

// What OpenShift and HyperShift publish about kubelets.
const (
	ManagedConfigNamespace = "openshift-config-managed"
	// KubeletCAConfigMap holds the roots that sign the kubelets' certificates.
	KubeletCAConfigMap = "kubelet-serving-ca"
	// HostedKubeletConfigLabel is "true" on the ConfigMaps that hold a NodePool's KubeletConfig.
	HostedKubeletConfigLabel = "hypershift.openshift.io/kubeletconfig-config"
)

// inputs is what one pass reads.
type inputs struct {
	cluster   platform.Info
	namespace string
	nodes     []corev1.Node
	kubeletCA string

	// OpenShift only.
	pools          []mcfgv1.MachineConfigPool
	machineConfigs []mcfgv1.MachineConfig
	kubeletConfigs []mcfgv1.KubeletConfig
	// HyperShift only.
	hostedKubeletConfigs []corev1.ConfigMap
}

func (p Planner) read(ctx context.Context, instance *numav1.NUMAResourcesOperator) (in *inputs, err error) {
	in = &inputs{}
	if in.cluster, err = p.Describe(ctx); err != nil {
		return nil, err
	}
	var scheduler numav1.NUMAResourcesScheduler
	if _, err := operand.Find(ctx, p.Cluster, numav1.SchedulerName, &scheduler); err != nil {
		return nil, err
	}
	in.namespace, err = p.FindNamespace(ctx, operand.Home{
		Owner: instance, Related: instance.Status.RelatedObjects, Workloads: &appsv1.DaemonSetList{}, Sibling: scheduler.Status.RelatedObjects,
	})
	if err != nil {
		return nil, err
	}
	if in.nodes, err = p.Nodes(ctx); err != nil {
		return nil, err
	}
	if p.Platform.HasOpenShiftAPIs() {
		err = in.readOpenShift(ctx, p.Cluster)
	}
	return in, err
}

func (in *inputs) readOpenShift(ctx context.Context, cluster client.Reader) error {
	var ca corev1.ConfigMap
	if err := cluster.Get(ctx, client.ObjectKey{Namespace: ManagedConfigNamespace, Name: KubeletCAConfigMap}, &ca); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading ConfigMap %s/%s: %w", ManagedConfigNamespace, KubeletCAConfigMap, err)
	}
	in.kubeletCA = ca.Data["ca-bundle.crt"]

	if in.cluster.Platform == platform.HyperShift {
		var list corev1.ConfigMapList
		if err := cluster.List(ctx, &list, client.InNamespace(ManagedConfigNamespace), client.MatchingLabels{HostedKubeletConfigLabel: "true"}); err != nil {
			return fmt.Errorf("listing the NodePools' kubelet settings: %w", err)
		}
		in.hostedKubeletConfigs = list.Items
		return nil
	}
	var (
		pools          mcfgv1.MachineConfigPoolList
		machineConfigs mcfgv1.MachineConfigList
		kubeletConfigs mcfgv1.KubeletConfigList
	)
	for _, list := range []client.ObjectList{&pools, &machineConfigs, &kubeletConfigs} {
		if err := cluster.List(ctx, list); err != nil {
			return fmt.Errorf("reading the machine config operator's objects: %w", err)
		}
	}
	in.pools, in.machineConfigs, in.kubeletConfigs = pools.Items, machineConfigs.Items, kubeletConfigs.Items
	return nil
}
