// Package installed finds each operator's installation, and says who leads: ours, the stock component or nobody.
package installed

import (
	"path"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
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
	project      = "nodeworks"
	nameLabel    = "app.kubernetes.io/name"
	partOfLabel  = "app.kubernetes.io/part-of"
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
		Namespace: deployment.Namespace, Deployment: deployment.Name, Method: method, Image: imageOf(deployment),
		Replicas: ptr.Deref(deployment.Spec.Replicas, 1), ReadyReplicas: deployment.Status.ReadyReplicas,
	}
	if _, found.Version = splitImage(found.Image); found.Version == "" && method == File {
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

// runsOurKarpenterOperator goes by the image's name, which every release has in any registry:
// HyperShift puts no other mark on its Deployment.
func runsOurKarpenterOperator(deployment *appsv1.Deployment) bool {
	name, _ := splitImage(imageOf(deployment))
	return name == string(Karpenter)
}

// imageOf prefers the container that is named as the Deployment, since HyperShift adds others.
func imageOf(deployment *appsv1.Deployment) string {
	containers := deployment.Spec.Template.Spec.Containers
	for _, container := range containers {
		if container.Name == deployment.Name {
			return container.Image
		}
	}
	return containers[0].Image
}

// splitImage returns the last part of an image's repository, and its tag if it has one.
func splitImage(image string) (name, tag string) {
	reference, _, _ := strings.Cut(image, "@")
	name, tag, _ = strings.Cut(path.Base(reference), ":")
	return name, tag
}
