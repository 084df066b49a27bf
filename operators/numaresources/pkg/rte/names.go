// Package rte describes the objects that run the resource topology exporter (RTE), and pairs them
// with what a cluster has. The operator is built on these functions. Objects are named as OpenShift's
// NUMA Resources Operator names them, so that either operator can take over from the other.
package rte

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
)

const (
	// ContainerName names the exporter's container.
	ContainerName = "resource-topology-exporter"
	// InstanceLabel holds the name of the NUMAResourcesOperator on each pool's ConfigMap.
	InstanceLabel = "numaresourcesoperator.nodetopology.openshift.io/name"
	// NodePoolLabel holds the name of a HyperShift NodePool on its nodes and its kubelet settings.
	NodePoolLabel = "hypershift.openshift.io/nodePool"
)

// PodLabels returns the labels of every exporter pod, of any pool.
func PodLabels() map[string]string { return map[string]string{"name": "resource-topology"} }

var notInObjectNames = regexp.MustCompile(`[^a-z0-9]+`)

// ComponentName names a pool's DaemonSet and ConfigMap.
func ComponentName(instance, pool string) string {
	name := instance + "-" + pool
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	// A pool may be a label value, like GPU_Large. The hash keeps it apart from gpu-large.
	sum := sha256.Sum256([]byte(pool))
	return fmt.Sprintf("%s-%x", notInObjectNames.ReplaceAllString(strings.ToLower(name), "-"), sum[:4])
}

// MachineConfigName names the MachineConfig that installs the legacy SELinux policy on a pool.
func MachineConfigName(instance, pool string) string { return "51-" + ComponentName(instance, pool) }

// DaemonSetNamespacedNameFromObject returns any object's namespace and name, and whether it is a typed DaemonSet.
func DaemonSetNamespacedNameFromObject(object client.Object) (numav1.NamespacedName, bool) {
	_, isDaemonSet := object.(*appsv1.DaemonSet)
	return numav1.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}, isDaemonSet
}
