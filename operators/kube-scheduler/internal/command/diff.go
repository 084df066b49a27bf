package command

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/controller"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

// diffAll covers the hosted control planes in whose namespaces the files have an object.
func diffAll(ctx context.Context, diff *render.Diff) error {
	_, err := diff.Client.IsObjectNamespaced(&monitoring.ServiceMonitor{})
	if err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("asking whether the cluster has ServiceMonitors: %w", err)
	}
	preview := controller.Preview{Cluster: diff.Reader, Applier: diff.Applier, HasMonitors: err == nil}
	var found bool
	for _, namespace := range diff.Files.Namespaces() {
		var owners v1alpha1.HostedSchedulerList
		if err := diff.Reader.List(ctx, &owners, client.InNamespace(namespace)); err != nil {
			return err
		}
		if len(owners.Items) == 0 {
			continue
		}
		found = true
		notes, err := preview.Pass(ctx, namespace)
		if err != nil {
			return fmt.Errorf("namespace %s: %w", namespace, err)
		}
		for _, note := range notes {
			diff.Warn("namespace %s: %s", namespace, note)
		}
	}
	if !found {
		return render.Missing("HostedScheduler")
	}
	return nil
}
