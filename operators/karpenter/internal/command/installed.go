package command

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// findInstalled returns the operator whose settings apply to a control plane: HyperShift's Deployment if that
// runs our image, else the one of our manifests, else HyperShift's all the same. It is empty if there is none.
func findInstalled(ctx context.Context, diff *render.Diff, namespace string) (workload.Program, error) {
	var hyperShifts appsv1.Deployment
	if err := diff.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: controller.Name}, &hyperShifts); client.IgnoreNotFound(err) != nil {
		return workload.Program{}, fmt.Errorf("reading Deployment %s/%s: %w", namespace, controller.Name, err)
	}
	if karpenter.RunsOurImage(&hyperShifts) && workload.Replicas(&hyperShifts) > 0 {
		return workload.ProgramOf(&hyperShifts), nil
	}
	all, err := diff.Deployments(ctx, controller.Name)
	if apierrors.IsForbidden(err) {
		diff.Warn("the settings of an operator outside namespace %s are not known: %v", namespace, err)
	} else if err != nil {
		return workload.Program{}, err
	}
	for i := range all {
		if program := workload.ProgramOf(&all[i]); workload.IsFromOurManifests(&all[i]) && serves(program, namespace) {
			return program, nil
		}
	}
	return workload.ProgramOf(&hyperShifts), nil
}

func serves(program workload.Program, namespace string) bool {
	flags := pflag.NewFlagSet(program.Name, pflag.ContinueOnError)
	only := flags.String("namespace", "", "")
	return program.ReadFlags(flags) == nil && (*only == "" || *only == namespace)
}
