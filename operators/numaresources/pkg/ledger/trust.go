package ledger

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Trust says how far a node's topology goes. The values are labels of a metric.
type Trust string

const (
	// TrustFull is for a current report with all that exact prediction needs.
	TrustFull Trust = "full"
	// TrustLimited is for one that lacks the extra attributes or the kubelet's options.
	TrustLimited Trust = "limited"
	// TrustStale is for one whose exporter has stopped renewing its Lease.
	TrustStale Trust = "stale"
	// TrustInvalid is for one that cannot be read; Ledger.Report says why.
	TrustInvalid Trust = "invalid"
	// TrustMissing is for a node that has none.
	TrustMissing Trust = "missing"
)

// Leases are the exporters' Leases that have one node's name, by namespace.
type Leases map[string]*coordinationv1.Lease

// Trust judges the node's report.
func (l *Ledger) Trust(leases Leases, now time.Time) Trust {
	if l.report != nil && l.report.Liveness(leases[l.report.LeaseNamespace], now) == topology.Stale {
		return TrustStale
	}
	return l.TrustIfLive()
}

// TrustIfLive judges the report by its content alone.
func (l *Ledger) TrustIfLive() Trust {
	switch {
	case l.problem != nil:
		return TrustInvalid
	case l.report == nil:
		return TrustMissing
	case !l.report.Extended || !l.report.Kubelet.OptionsKnown:
		return TrustLimited
	default:
		return TrustFull
	}
}

// Model returns the node as it is now, or nil unless its report is there and can be trusted.
func (l *Ledger) Model(trust Trust) *admission.Node {
	if trust == TrustStale {
		return nil
	}
	return l.Node(WhatIf{})
}

// Answer is what a node says to a pod.
type Answer struct {
	admission.Prediction
	// Reason is empty if the pod fits.
	Reason string
}

// Fits reports whether the pod may be bound to the node.
func (a *Answer) Fits() bool { return a.Reason == "" }

// Answer asks a model of the node, which is nil where Model gives none. A node with no report
// takes every pod. One with a stale or invalid report takes no pod that it would pin.
func (l *Ledger) Answer(model *admission.Node, pod *admission.Pod) *Answer {
	unknown := admission.Prediction{Verdict: admission.Uncertain}
	switch {
	case model != nil:
		answer := &Answer{Prediction: model.Predict(pod)}
		if answer.Refusal != nil {
			answer.Reason, answer.Refusal = answer.Refusal.String(), nil
		}
		return answer
	case l.problem != nil && pod.Exclusive():
		return &Answer{unknown, "invalid node topology data: " + l.problem.Error()}
	case l.Concerns(pod):
		return &Answer{unknown, "stale node topology data: the node's exporter has stopped renewing its Lease"}
	default:
		return &Answer{Verdict: admission.Admitted}
	}
}
