package handover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/guest"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

// hosted is one hosted cluster, as its management cluster shows it.
type hosted struct {
	*cluster
	plane *hyperv1.HostedControlPlane
	// owner is the HostedCluster, or nil if it is gone.
	owner *metav1.PartialObjectMetadata
}

// perHostedCluster adds --hosted-cluster, and returns a planner for the cluster that this flag or -n names.
func perHostedCluster(flags *pflag.FlagSet, planFor func(context.Context, *hosted, *plan) error) planner {
	name := flags.String(guest.NameFlag, "", "The hosted cluster, as NAME or NAMESPACE/NAME. Or give the namespace of its control plane with -n.")
	return func(ctx context.Context, c *cluster, p *plan) error {
		plane, err := c.findPlane(ctx, *name)
		if err != nil {
			return err
		}
		key := installed.HostedClusterOf(plane)
		p.hostedCluster = key.String()
		like := &metav1.PartialObjectMetadata{ObjectMeta: named(key.Namespace, key.Name)}
		like.SetGroupVersionKind(hyperv1.GroupVersion.WithKind("HostedCluster"))
		owner, err := read(ctx, c, like)
		if err != nil {
			return err
		}
		return planFor(ctx, &hosted{cluster: c, plane: plane, owner: owner}, p)
	}
}

// findPlane never goes by the context's namespace: a cluster to be changed is named.
func (c *cluster) findPlane(ctx context.Context, name string) (*hyperv1.HostedControlPlane, error) {
	namespace, err := c.env.NamespaceFlag()
	switch {
	case err != nil:
		return nil, err
	case namespace == "" && name == "":
		return nil, errors.New("name a hosted cluster with --hosted-cluster, or the namespace of its control plane with -n")
	case name == "":
		plane, err := hcp.GetHCP(ctx, c, namespace)
		if errors.Is(err, hcp.ErrHCPNotFound) || isAbsent(err) {
			return nil, fmt.Errorf("namespace %s has no HostedControlPlane; for the namespace of a HostedCluster, add --hosted-cluster", namespace)
		}
		return plane, err
	}
	var planes hyperv1.HostedControlPlaneList
	if err := c.list(ctx, "HostedControlPlanes", &planes); err != nil {
		return nil, err
	}
	return installed.FindHostedCluster(planes.Items, namespace, name)
}

// isEnding reports whether HyperShift has stopped copying annotations and scaling components for good.
func (h *hosted) isEnding() bool {
	return h.plane.DeletionTimestamp != nil || h.owner != nil && h.owner.DeletionTimestamp != nil
}

// requireHyperShift has the plan go on only if HyperShift would act on the annotation.
func (h *hosted) requireHyperShift(p *plan) {
	switch paused, _ := hcp.Paused(h.plane, time.Now()); {
	case h.isEnding():
		p.refuse("the hosted cluster is being deleted")
	case h.owner == nil:
		p.refuse("HostedCluster %s does not exist", p.hostedCluster)
	case paused:
		p.refuse("the hosted cluster has spec.pausedUntil: %s, so HyperShift would neither start nor stop its component", *h.plane.Spec.PausedUntil)
	}
}

// requireOursHere is requireOurs among the installations that serve this cluster.
func (h *hosted) requireOursHere(ctx context.Context, p *plan, operator installed.Operator) error {
	ours, err := h.oursHere(ctx, operator)
	h.requireOurs(p, operator, ours)
	return err
}

func (h *hosted) oursHere(ctx context.Context, operator installed.Operator) ([]*program, error) {
	ours, err := h.ours(ctx, operator)
	return slices.DeleteFunc(ours, func(one *program) bool { return !one.settings().serves(h.plane.Namespace) }), err
}

// switching tells HyperShift to hold its component at zero replicas, or no longer to.
func (h *hosted) switching(component string, off bool) []step {
	if h.owner == nil {
		return nil
	}
	return []step{h.switchingOn(h.owner, component, off)}
}

// switchingOn leaves the other components in the annotation as they are.
func (h *hosted) switchingOn(object client.Object, component string, off bool) step {
	summary := "Remove %s from the annotation %s of %s"
	if off {
		summary = "Add %s to the annotation %s of %s"
	}
	return editing(h.cluster, fmt.Sprintf(summary, component, hcp.DebugDeploymentsAnnotation, h.describe(object)), object, func(object client.Object) error {
		hcp.SetScaledDown(object, component, off)
		return nil
	})
}

// currentPlane reads the HCP again.
func (h *hosted) currentPlane(ctx context.Context) (*hyperv1.HostedControlPlane, error) {
	plane, err := read(ctx, h.cluster, h.plane)
	if err == nil && plane == nil {
		return nil, stuckf("%s is gone", h.describe(h.plane))
	}
	return plane, err
}
