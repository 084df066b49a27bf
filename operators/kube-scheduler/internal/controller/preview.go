package controller

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// Preview makes the operator's next pass, less the status, through an applier that only reports.
type Preview struct {
	Cluster client.Reader
	Applier *objectstate.Applier
	// HasMonitors says whether the cluster serves ServiceMonitors.
	HasMonitors bool
}

// Pass covers a namespace that has a HostedScheduler. It returns what the status would warn of.
func (v Preview) Pass(ctx context.Context, namespace string) (warnings []string, err error) {
	p := newPass(&reconciler{cache: v.Cluster, live: v.Cluster, applier: v.Applier, hasMonitors: func(context.Context) bool { return v.HasMonitors }}, namespace)
	if err := p.readOurs(ctx); err != nil {
		return nil, err
	}
	if len(p.duplicates) > 0 {
		return nil, fmt.Errorf("HostedScheduler %s: a hosted cluster has one HostedScheduler, and this one has %s already", p.duplicates[0].Name, p.owner.Name)
	}
	err = p.readInputs(ctx)
	if refusal := condition.RefusalIn(err); refusal != nil && refusal.Reason == v1alpha1.ReasonPaused {
		return []string{refusal.Message}, nil
	} else if err != nil {
		return nil, err
	}
	p.inputs.DigestSecrets()
	if err := errors.Join(p.write(ctx)); err != nil {
		return nil, err
	}
	if p.applied != nil {
		for _, ignored := range p.applied.Ignored {
			warnings = append(warnings, fmt.Sprintf("%s ignores %s: %s", p.owner.Name, ignored.Field, ignored.Reason))
		}
	}
	if _, awaited := p.handover(); awaited != "" {
		warnings = append(warnings, awaited)
	}
	return warnings, nil
}
