package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
)

// statusChange is a merge patch for status. What it leaves out, other controllers' fields among them, stays.
type statusChange struct {
	*planner.Counts
	LabelSelector      string                     `json:"labelSelector,omitempty"`
	ObservedGeneration int64                      `json:"observedGeneration,omitempty"`
	AuthoritativeAPI   machinev1.MachineAuthority `json:"authoritativeAPI,omitempty"`
	// Conditions replaces the whole list. A pointer to a nil list removes it.
	Conditions *[]machinev1.Condition `json:"conditions,omitempty"`
}

// wantedStatus returns what to write, and whether that differs from what the set has.
func (p *pass) wantedStatus() (change statusChange, differs bool) {
	status := &p.set.Status
	switch p.authority {
	case planner.Unrecognized:
		return change, false
	case planner.Undeclared:
		return statusChange{AuthoritativeAPI: p.set.Spec.AuthoritativeAPI}, true
	default:
	}
	if conditions := p.wantedConditions(); !slices.Equal(conditions, status.Conditions) {
		change.Conditions, differs = &conditions, true
	}
	if p.authority == planner.Paused {
		return change, differs
	}
	change.ObservedGeneration = p.set.Generation
	differs = differs || status.ObservedGeneration != p.set.Generation
	if p.invalid != nil {
		return change, differs
	}
	counts, nextChange := planner.Count(p.set.MachineSet, p.plan.Members, p.nodes, p.clock.Now())
	p.wake(nextChange)
	change.Counts, change.LabelSelector = &counts, p.plan.Selector.String()
	selectorDiffers := change.LabelSelector != p.set.labelSelector() && !p.selectorPruned.Load()
	return change, differs || selectorDiffers || counts != planner.CountsIn(status)
}

func (p *pass) writeStatus(ctx context.Context) error {
	change, differs := p.wantedStatus()
	var conditions []machinev1.Condition
	if p.authority.Served() {
		conditions = ptr.Deref(change.Conditions, p.set.Status.Conditions)
	}
	publishProblems(p.set.key(), conditions)
	if !differs {
		return nil
	}
	// The version keeps the patch from undoing another writer's condition, or reporting on a stale set.
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   statusChange      `json:"status"`
	}{metav1.ObjectMeta{ResourceVersion: p.set.ResourceVersion}, change})
	if err != nil {
		return err
	}
	stored := newSetObject()
	stored.SetNamespace(p.set.Namespace)
	stored.SetName(p.set.Name)
	// Older CRDs lack labelSelector, and would warn of it on every write.
	err = p.Client.Status().Patch(ctx, stored, client.RawPatch(types.MergePatchType, patch), client.FieldValidation(metav1.FieldValidationIgnore))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		if _, err := p.readLiveSet(ctx); err != nil {
			return err
		}
		return errPlanAgain
	}
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	written, err := decodeSet(stored)
	if err != nil {
		return err
	}
	p.memory.newest = written
	if change.LabelSelector != "" {
		p.selectorPruned.Store(written.labelSelector() == "")
	}
	if p.invalid != nil {
		p.announceError(p.invalid)
	}
	return nil
}
