package publish

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/apiclient"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
)

// Gates sets the readiness gates of the exporter's own pod.
type Gates struct {
	Client         *apiclient.Client
	Namespace, Pod string

	open map[string]bool
}

// condition has no omitempty: an empty reason and message must replace those of an earlier failure.
type condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime"`
}

// Set records how scanning and publishing fare. It writes only when one of them turns good or bad.
func (g *Gates) Set(ctx context.Context, scanErr, publishErr error) error {
	var changed []condition
	note := func(gate, reason string, err error) {
		if open, known := g.open[gate]; known && open == (err == nil) {
			return
		}
		next := condition{Type: gate, Status: metav1.ConditionTrue, LastTransitionTime: metav1.Now()}
		if err != nil {
			next.Status, next.Reason, next.Message = metav1.ConditionFalse, reason, err.Error()
		}
		changed = append(changed, next)
	}
	note(exporterconfig.ConditionFetched, "ScanFailed", scanErr)
	if scanErr == nil {
		note(exporterconfig.ConditionUpdated, "UpdateFailed", publishErr)
	}
	if len(changed) == 0 {
		return nil
	}

	patch, err := json.Marshal(map[string]map[string][]condition{"status": {"conditions": changed}})
	if err != nil {
		return err
	}
	if err := g.Client.Pods.PatchStatus(ctx, g.Namespace, g.Pod, patch); err != nil {
		return fmt.Errorf("setting the readiness gates of Pod %s/%s: %w", g.Namespace, g.Pod, err)
	}
	if g.open == nil {
		g.open = map[string]bool{}
	}
	for _, c := range changed {
		g.open[c.Type] = c.Status == metav1.ConditionTrue
	}
	return nil
}
