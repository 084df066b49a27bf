package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"k8s.io/client-go/rest"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

// diff compares what is rendered with the management cluster and the hosted one.
func (r *renderer) diff(ctx context.Context, diff *render.Diff) error {
	r.warn = diff.Warn
	hostedCluster, err := r.connectGuest(diff)
	if err != nil {
		return err
	}
	namespace, err := planeNamespace(ctx, diff)
	if err != nil {
		return err
	}
	installed, err := findInstalled(ctx, diff, namespace)
	if err = cmp.Or(err, installed.ReadFlags(r.chosen.flags)); err != nil {
		return err
	}
	if r.Options, err = r.chosen.options(diff.Getenv(installed)); err != nil {
		return err
	}
	if err := r.read(ctx, diff.Reader, namespace); err != nil {
		return err
	}
	r.guest, r.withCRDs, r.futureUID = hostedCluster.Reader, true, render.FutureUID
	objects, err := r.renderGuest(ctx)
	if err != nil {
		return err
	}
	if paused, _ := hcp.Paused(r.inputs.HostedControlPlane, time.Now()); paused {
		r.warn("Karpenter itself is left as it is while the hosted cluster has spec.pausedUntil: %s", *r.inputs.Spec.PausedUntil)
	} else {
		component, err := r.renderComponent()
		if err != nil {
			return err
		}
		objects = append(component, objects...)
	}
	preview := controller.Preview{Inputs: r.inputs, Management: diff.Applier, Guest: hostedCluster.Applier, GuestReader: hostedCluster.Client}
	for _, object := range append(objects, r.expiring...) {
		if err := preview.Write(ctx, object); err != nil {
			return err
		}
	}
	return preview.Remove(ctx, r.unwanted)
}

func (r *renderer) connectGuest(diff *render.Diff) (render.Live, error) {
	if r.targetKubeconfig == "" {
		return render.Live{}, errors.New("--diff needs --target-kubeconfig, an administrator's kubeconfig of the hosted cluster, which holds the node classes")
	}
	connection, err := operator.Connect(controller.Name, r.targetKubeconfig)
	if err != nil {
		return render.Live{}, fmt.Errorf("--target-kubeconfig: %w", err)
	}
	// The admission policy lets only the operator's user write an EC2NodeClass, even in a dry run.
	connection.Config.Impersonate = rest.ImpersonationConfig{UserName: guest.User, Groups: []string{"system:masters"}}
	return diff.Connect("hosted cluster", connection.Config)
}

// planeNamespace returns the namespace of the files' HCP, or else that of -n. A class does not say whose it is.
func planeNamespace(ctx context.Context, diff *render.Diff) (string, error) {
	var planes hyperv1.HostedControlPlaneList
	if err := diff.Files.List(ctx, &planes); err != nil {
		return "", err
	}
	switch len(planes.Items) {
	case 0:
		if _, err := hcp.GetHCP(ctx, diff.Reader, diff.Namespace); err != nil {
			return "", fmt.Errorf("%w; name the hosted control plane's namespace with -n", err)
		}
		return diff.Namespace, nil
	case 1:
		return planes.Items[0].Namespace, nil
	default:
		return "", errSeveralPlanes
	}
}
