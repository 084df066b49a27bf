package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/nodegroups"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerdeploy"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

// diff makes each controller's writes through the diff's applier, with the settings of the installed operator.
func (s *settings) diff(ctx context.Context, command *cobra.Command, diff *render.Diff) error {
	groups, schedulers, err := readResources(ctx, diff.Reader)
	if err != nil {
		return err
	}
	own, err := findInstallation(ctx, diff.Reader)
	if err != nil {
		return err
	}
	if err := own.fillIn(command.Flags()); err != nil {
		return err
	}
	env, err := s.environment(ctx, diff.Reader, own.namespace)
	if err != nil {
		return err
	}
	env.Live = diff.Reader
	server, err := discovery.NewDiscoveryClientForConfig(diff.Config)
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	writer := operand.Writer{Client: diff.Client, Objects: diff.Applier}
	exporters, scheduler := &nodegroups.Reconciler{Writer: writer}, &schedulerdeploy.Reconciler{Writer: writer, Server: server}
	exporters.Planner, scheduler.Planner = s.planners(env, own.container)
	exporters.AllowImageSpec = exporters.AllowImageSpec || own.getenv(imageRestrictionVariable) == "false"

	var stock appsv1.DeploymentList
	if err := diff.Reader.List(ctx, &stock, client.MatchingFields{metav1.ObjectNameField: presence.StockDeployment}); err != nil {
		return fmt.Errorf("looking for the stock operator: %w", err)
	}
	if sign := presence.OfStock(stock.Items, nil, time.Now()); sign != nil {
		command.PrintErrf("Warning: the operator stands by because of %s; this is what it would write after a takeover\n", sign.Evidence)
	}

	var errs []error
	preview := func(kind string, instance client.Object, write func() error) {
		if numav1.PauseReconciliation.In(instance.GetAnnotations()) || instance.GetDeletionTimestamp() != nil {
			command.PrintErrf("Warning: nothing is written for %s %s, which is paused or being deleted\n", kind, instance.GetName())
		} else if err := write(); err != nil {
			errs = append(errs, fmt.Errorf("%s %s: %w", kind, instance.GetName(), err))
		}
	}
	for i := range groups {
		preview("NUMAResourcesOperator", &groups[i], func() error { return exporters.Preview(ctx, &groups[i]) })
	}
	for i := range schedulers {
		preview("NUMAResourcesScheduler", &schedulers[i], func() error { return scheduler.Preview(ctx, &schedulers[i]) })
	}
	return errors.Join(errs...)
}
