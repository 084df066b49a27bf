// Package operand holds what the controllers of the exporters and of the scheduler do alike:
// finding the namespace for their workloads, and writing objects and status.
package operand

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
)

// Environment is the cluster as a planner sees it, and what the operator was told about it.
type Environment struct {
	// Cluster is the operator's cache, or the files given to the render command.
	Cluster client.Reader
	// Live reads from the API server. It is nil when there is none.
	Live     client.Reader
	Platform platform.Platform
	// Version, if set, overrides the cluster's OpenShift version.
	Version *version.Version
	// Namespace is for workloads that have none yet.
	Namespace string
}

// Describe returns the cluster's present version and TLS profile.
func (e Environment) Describe(ctx context.Context) (platform.Info, error) {
	return platform.Describe(ctx, e.Cluster, e.Platform, e.Version)
}

// Nodes returns every node. They are the cache's own and must not be changed.
func (e Environment) Nodes(ctx context.Context) ([]corev1.Node, error) {
	var nodes corev1.NodeList
	if err := e.Cluster.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing Nodes: %w", err)
	}
	return nodes.Items, nil
}

// Home says where one resource's workloads may already be.
type Home struct {
	Owner client.Object
	// Related is from the owner's status.
	Related []numav1.RelatedObject
	// Workloads is an empty list of the kind that the owner controls.
	Workloads client.ObjectList
	// Sibling is from the status of the other resource. The stock operator keeps both in one namespace,
	// so a return to it is smoothest if we do too.
	Sibling []numav1.RelatedObject
}

// FindNamespace returns the namespace where the workloads are, whoever started them, or else where they should go.
func (e Environment) FindNamespace(ctx context.Context, home Home) (string, error) {
	workloads, err := presence.Controlled(ctx, e.Cluster, home.Owner, home.Workloads)
	if err != nil {
		return "", err
	}
	var occupied []string
	for _, workload := range workloads {
		occupied = append(occupied, workload.GetNamespace())
	}
	slices.Sort(occupied)
	for _, name := range slices.Concat(namespacesIn(home.Related), occupied, namespacesIn(home.Sibling)) {
		if name == e.Namespace || e.Live == nil {
			return name, nil
		}
		var namespace corev1.Namespace
		err := e.Live.Get(ctx, client.ObjectKey{Name: name}, &namespace)
		if client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("reading Namespace %s: %w", name, err)
		}
		if err == nil && namespace.DeletionTimestamp == nil {
			return name, nil
		}
	}
	return e.Namespace, nil
}

func namespacesIn(related []numav1.RelatedObject) []string {
	var names []string
	for _, object := range related {
		if object.Group == "" && object.Resource == "namespaces" && object.Name != "" {
			names = append(names, object.Name)
		}
	}
	return names
}

// Own makes a resource of the given kind the controller of each object.
func Own(owner client.Object, kind string, objects ...client.Object) {
	for _, object := range objects {
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, numav1.GroupVersion.WithKind(kind))})
	}
}

// Find reads a cluster-scoped object, and reports whether there is one.
func Find(ctx context.Context, cluster client.Reader, name string, into client.Object) (bool, error) {
	err := cluster.Get(ctx, client.ObjectKey{Name: name}, into)
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return false, fmt.Errorf("reading %s: %w", name, err)
	}
	return err == nil, nil
}
