package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/nodegroups"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerdeploy"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// diff makes each controller's writes through the diff's applier, with the settings of the installed operator.
func (s *settings) diff(ctx context.Context, diff *render.Diff) error {
	groups, schedulers, err := readResources(ctx, diff.Reader)
	if err != nil {
		return err
	}
	own, err := findInstalled(ctx, diff)
	if err != nil {
		return err
	}
	s.getenv = diff.Getenv(own)
	if err := own.ReadFlags(s.flags); err != nil {
		return err
	}
	env, err := s.environment(ctx, diff.Reader, own.Namespace)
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
	exporters.Planner, scheduler.Planner = s.planners(env, own.Container)

	stock, err := diff.Deployments(ctx, presence.StockDeployment)
	if err != nil {
		return err
	}
	if sign := presence.OfStock(stock, nil, time.Now()); sign != nil {
		diff.Warn("the operator stands by because of %s; this is what it would write after a takeover", sign.Evidence)
	}

	var errs []error
	preview := func(kind string, instance client.Object, write func() error) {
		if numav1.PauseReconciliation.In(instance.GetAnnotations()) || instance.GetDeletionTimestamp() != nil {
			diff.Warn("nothing is written for %s %s, which is paused or being deleted", kind, instance.GetName())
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

// findInstalled reads the operator's Deployment. Without one, it returns what the shipped manifests install.
func findInstalled(ctx context.Context, diff *render.Diff) (workload.Program, error) {
	deployments, err := diff.Deployments(ctx, name)
	if len(deployments) == 0 {
		return workload.Program{Namespace: defaultNamespace, Name: name, Container: corev1.Container{Image: defaultImage}}, err
	}
	return workload.ProgramOf(&deployments[0]), nil
}
