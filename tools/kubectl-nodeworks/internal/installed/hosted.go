package installed

import (
	"fmt"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

// HostedClusterOf names a control plane as people know it: by its HostedCluster, if it says which that is.
func HostedClusterOf(plane *hyperv1.HostedControlPlane) types.NamespacedName {
	if cluster, named := hcp.HostedCluster(plane); named {
		return cluster
	}
	return types.NamespacedName{Namespace: plane.Namespace, Name: plane.Name}
}

// FindHostedCluster picks a control plane by NAME or NAMESPACE/NAME. The namespace, given either way, may be
// that of the HostedCluster or of its control plane, and may be empty if the name is unique.
func FindHostedCluster(planes []hyperv1.HostedControlPlane, namespace, name string) (*hyperv1.HostedControlPlane, error) {
	if before, after, qualified := strings.Cut(name, "/"); qualified {
		namespace, name = before, after
	}
	var found *hyperv1.HostedControlPlane
	var matches []string
	for i := range planes {
		plane := &planes[i]
		if cluster := HostedClusterOf(plane); cluster.Name == name && (namespace == "" || namespace == cluster.Namespace || namespace == plane.Namespace) {
			found, matches = plane, append(matches, cluster.String())
		}
	}
	switch {
	case len(matches) > 1:
		return nil, fmt.Errorf("several hosted clusters are named %q; give one of %s", name, strings.Join(matches, ", "))
	case found == nil && namespace != "":
		return nil, fmt.Errorf("namespace %s has no hosted cluster named %q", namespace, name)
	case found == nil:
		return nil, fmt.Errorf("no hosted cluster is named %q", name)
	}
	return found, nil
}
