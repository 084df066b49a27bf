// Package installed finds each operator's installation, and says who leads: ours, the stock component or nobody.
package installed

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// Operator is one of the four, named as its folder of manifests and its image are.
type Operator string

// The operators.
const (
	MachineSet    Operator = "machineset"
	KubeScheduler Operator = "kube-scheduler"
	NUMAResources Operator = "numaresources"
	Karpenter     Operator = "karpenter"
)

// Operators returns all four.
func Operators() []Operator { return []Operator{MachineSet, KubeScheduler, NUMAResources, Karpenter} }

// Method is how an operator was installed.
type Method string

// The methods. HyperShift means that its own Deployment, in one control plane's namespace, runs our image.
const (
	File       Method = "File"
	OLM        Method = "OLM"
	HyperShift Method = "HyperShift"
)

const (
	nameLabel    = "app.kubernetes.io/name"
	versionLabel = "app.kubernetes.io/version"
	olmOwnerKind = "ClusterServiceVersion"
)

// Installation is a Deployment that runs one of our operators.
type Installation struct {
	Namespace  string `json:"namespace"`
	Deployment string `json:"deployment"`
	Method     Method `json:"method"`
	// ClusterServiceVersion is set for OLM.
	ClusterServiceVersion string `json:"clusterServiceVersion,omitempty"`
	// Version is empty if nothing but the image's digest tells it.
	Version       string `json:"version,omitempty"`
	Image         string `json:"image"`
	Replicas      int32  `json:"replicas"`
	ReadyReplicas int32  `json:"readyReplicas"`
}

func newInstallation(deployment *appsv1.Deployment, method Method) Installation {
	found := Installation{
		Namespace: deployment.Namespace, Deployment: deployment.Name, Method: method, Image: workload.ProgramOf(deployment).Container.Image,
		Replicas: workload.Replicas(deployment), ReadyReplicas: deployment.Status.ReadyReplicas,
	}
	if _, found.Version = workload.SplitImage(found.Image); found.Version == "" && method == File {
		found.Version = deployment.Labels[versionLabel]
	}
	for _, owner := range deployment.OwnerReferences {
		if owner.Kind == olmOwnerKind {
			found.Method, found.ClusterServiceVersion = OLM, owner.Name
			_, found.Version, _ = strings.Cut(owner.Name, ".v")
		}
	}
	return found
}
