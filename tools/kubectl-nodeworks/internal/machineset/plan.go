package machineset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/node"
)

func findSet(ctx context.Context, c client.Reader, namespaces []string, name string) (*machinev1.MachineSet, error) {
	var refusal error
	for _, namespace := range namespaces {
		set := &machinev1.MachineSet{}
		switch err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, set); {
		case err == nil:
			return set, nil
		case meta.IsNoMatchError(err):
			return nil, errors.New("this cluster has no MachineSets: the CRD machinesets.machine.openshift.io is not installed")
		case apierrors.IsForbidden(err):
			refusal = errors.Join(refusal, err)
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("reading MachineSet %s/%s: %w", namespace, name, err)
		}
	}
	return nil, errors.Join(fmt.Errorf("found no MachineSet %q in namespace %s", name, strings.Join(namespaces, " or ")), refusal)
}

func plan(ctx context.Context, c client.Reader, set *machinev1.MachineSet, replicas int32) (*Report, error) {
	report := &Report{Namespace: set.Namespace, Name: set.Name, Replicas: replicas, LeftAlone: whyLeftAlone(set)}
	if report.LeftAlone != "" {
		return report, nil
	}
	var list machinev1.MachineList
	if err := c.List(ctx, &list, client.InNamespace(set.Namespace)); err != nil {
		return nil, fmt.Errorf("reading Machines: %w", err)
	}
	machines := make([]*machinev1.Machine, len(list.Items))
	for i := range list.Items {
		machines[i] = &list.Items[i]
	}

	// Only some plans depend on Nodes, so they are read when the planner first asks.
	var nodesErr error
	readiness := sync.OnceValue(func() (all map[string]node.Readiness) {
		all, nodesErr = readReadiness(ctx, c)
		return all
	})
	set.Spec.Replicas = &replicas
	planned, invalid := planner.New(set, machines, func(name string) node.Readiness {
		if all := readiness(); all != nil {
			return all[name]
		}
		return node.Readiness{Ready: true}
	})
	if invalid != nil {
		report.LeftAlone = invalid.Error()
	} else {
		report.describe(planned)
	}
	return report, report.Unread.Tolerate(nodesErr, "nodes", "the order takes every Node to be Ready")
}

func whyLeftAlone(set *machinev1.MachineSet) string {
	// With the gate on, a set for the Machine API is served too, a moment later.
	const migrationGate = false
	switch {
	case set.DeletionTimestamp != nil:
		return "it is being deleted"
	case !planner.AuthorityOf(set, migrationGate).Served():
		return "its authoritativeAPI is not MachineAPI"
	default:
		return ""
	}
}

func readReadiness(ctx context.Context, c client.Reader) (map[string]node.Readiness, error) {
	var nodes corev1.NodeList
	if err := c.List(ctx, &nodes); err != nil {
		return nil, err
	}
	readiness := make(map[string]node.Readiness, len(nodes.Items))
	for i := range nodes.Items {
		readiness[nodes.Items[i].Name] = node.ReadinessOf(&nodes.Items[i])
	}
	return readiness, nil
}

func (r *Report) describe(planned planner.Plan) {
	r.Current, r.Create = len(planned.Members), planned.Create
	for _, machine := range planned.Adopt {
		r.Adopt = append(r.Adopt, machine.Name)
	}
	for _, victim := range planned.Delete {
		deletion := Deletion{Machine: victim.Machine.Name, Reason: victim.Reason.String()}
		if ref := victim.Machine.Status.NodeRef; ref != nil {
			deletion.Node = ref.Name
		}
		r.Delete = append(r.Delete, deletion)
	}
	for _, machine := range planned.Detached {
		r.Notes = append(r.Notes, machine.Name+" no longer matches the selector, so it is neither counted nor deleted.")
	}
	for _, machine := range slices.Concat(planned.Members, planned.Adopt) {
		if planner.HasEmptyMark(machine) {
			r.Notes = append(r.Notes, machine.Name+" has a delete annotation with an empty value, which marks nothing.")
		}
	}
}
