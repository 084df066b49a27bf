package command

import (
	"cmp"
	"context"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/nodegroups"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerdeploy"
	"github.com/nodeworks-operators/nodeworks/shared/kubeletconfig"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

func newRender(s *settings, scheme *runtime.Scheme) *cobra.Command {
	return render.NewCommand(render.Config{
		Input: render.Input{
			Scheme:     scheme,
			OwnGroups:  []string{numav1.GroupVersion.Group},
			Check:      kubeletconfig.CheckIn(mcfgv1.GroupVersion.WithKind("KubeletConfig").GroupKind(), "spec", "kubeletConfig"),
			Namespaced: []client.Object{&corev1.ConfigMap{}, &appsv1.DaemonSet{}, &appsv1.Deployment{}},
		},
		Example: "  " + name + " render -f exporters.yaml -f scheduler.yaml\n" +
			"  oc get numaresop,mcp,kubeletconfig -o yaml | " + name + " render -f - --platform OpenShift --platform-version 4.18\n" +
			"  " + name + " render --diff -f exporters.yaml",
		Render: func(ctx context.Context, cluster client.Reader, _ render.Warn) ([]client.Object, error) {
			env, err := s.environment(ctx, cluster, defaultNamespace)
			if err != nil {
				return nil, err
			}
			groups, schedulers, err := readResources(ctx, cluster)
			if err != nil {
				return nil, err
			}
			exporters, scheduler := s.planners(env, corev1.Container{Image: defaultImage})
			first, err := renderExporters(ctx, exporters, groups)
			if err != nil {
				return nil, err
			}
			second, err := renderSchedulers(ctx, scheduler, schedulers)
			return append(first, second...), err
		},
		Diff:         s.diff,
		FieldManager: operand.FieldManager,
	})
}

func readResources(ctx context.Context, cluster client.Reader) ([]numav1.NUMAResourcesOperator, []numav1.NUMAResourcesScheduler, error) {
	var (
		groups     numav1.NUMAResourcesOperatorList
		schedulers numav1.NUMAResourcesSchedulerList
	)
	if err := cmp.Or(cluster.List(ctx, &groups), cluster.List(ctx, &schedulers)); err != nil {
		return nil, nil, err
	}
	if len(groups.Items)+len(schedulers.Items) == 0 {
		return nil, nil, render.Missing("NUMAResourcesOperator or NUMAResourcesScheduler")
	}
	return groups.Items, schedulers.Items, nil
}

func renderExporters(ctx context.Context, planner nodegroups.Planner, instances []numav1.NUMAResourcesOperator) ([]client.Object, error) {
	var all []client.Object
	for i := range instances {
		if numav1.PauseReconciliation.In(instances[i].Annotations) {
			continue
		}
		var objects []client.Object
		plan, err := planner.Plan(ctx, &instances[i])
		if err = cmp.Or(instances[i].Spec.Validate(), err); err == nil {
			objects, err = plan.Objects()
		}
		if err != nil {
			return nil, fmt.Errorf("NUMAResourcesOperator %s: %w", instances[i].Name, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func renderSchedulers(ctx context.Context, planner schedulerdeploy.Planner, instances []numav1.NUMAResourcesScheduler) ([]client.Object, error) {
	var all []client.Object
	for i := range instances {
		if numav1.PauseReconciliation.In(instances[i].Annotations) {
			continue
		}
		plan, err := planner.Plan(ctx, &instances[i])
		if err = cmp.Or(instances[i].Spec.Validate(), err); err != nil {
			return nil, fmt.Errorf("NUMAResourcesScheduler %s: %w", instances[i].Name, err)
		}
		all = append(all, plan.All()...)
	}
	return all, nil
}
