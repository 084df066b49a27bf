package command

import (
	"context"
	"fmt"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

func newRender() *cobra.Command {
	return render.NewCommand(render.Config{
		Input: render.Input{
			Scheme:    operator.NewScheme(hosted.Kinds...),
			OwnGroups: []string{v1alpha1.GroupVersion.Group},
			Namespaced: []client.Object{
				&v1alpha1.HostedScheduler{}, &hyperv1.HostedControlPlane{}, &appsv1.Deployment{}, &corev1.Secret{}, &corev1.ConfigMap{},
			},
		},
		Example: "  kubectl -n clusters-demo get hostedcontrolplane/demo deployment/kube-scheduler -o yaml |\n" +
			"    kube-scheduler-operator render -n clusters-demo -f - -f hostedscheduler.yaml\n" +
			"  kube-scheduler-operator render --diff -n clusters-demo -f hostedscheduler.yaml",
		Render:       renderAll,
		Diff:         diffAll,
		FieldManager: controller.Name,
	})
}

func renderAll(ctx context.Context, cluster client.Reader, warn render.Warn) ([]client.Object, error) {
	var list v1alpha1.HostedSchedulerList
	if err := cluster.List(ctx, &list); err != nil {
		return nil, err
	}
	owners := modes.InOrder(list.Items)
	if len(owners) == 0 {
		return nil, render.Missing("HostedScheduler")
	}
	var objects []client.Object
	served := map[string]string{}
	for _, owner := range owners {
		key := client.ObjectKeyFromObject(&owner)
		if other, taken := served[owner.Namespace]; taken {
			return nil, fmt.Errorf("HostedScheduler %s: a hosted cluster has one HostedScheduler, and this one has %s already", key, other)
		}
		served[owner.Namespace] = owner.Name
		rendered, err := renderOne(ctx, cluster, &owner)
		if err != nil {
			return nil, fmt.Errorf("rendering %s: %w", key, err)
		}
		for _, ignored := range rendered.Ignored {
			warn("%s ignores %s: %s", key, ignored.Field, ignored.Reason)
		}
		objects = append(objects, rendered.Objects()...)
	}
	return objects, nil
}

func renderOne(ctx context.Context, cluster client.Reader, owner *v1alpha1.HostedScheduler) (*hosted.Scheduler, error) {
	inputs, err := hosted.Read(ctx, cluster, owner.Namespace)
	if err != nil {
		return nil, err
	}
	inputs.AssumeSecrets()
	return hosted.Render(inputs, owner.Spec, owner)
}
