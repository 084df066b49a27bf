package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

var errSeveralPlanes = errors.New("the input has several HostedControlPlanes, and a class does not say whose it is: render one at a time")

// renderer prints what one hosted cluster would hold once the operator has settled.
type renderer struct {
	controller.Options
	chosen           *settings
	releasesFile     string
	targetKubeconfig string
	withCRDs         bool
	warn             render.Warn

	// guest holds the hosted cluster's objects.
	guest    client.Reader
	inputs   *hosted.Inputs
	releases release.Source
	// futureUID is given to a default class that does not exist yet.
	futureUID types.UID

	// expiring are the tokens of configs that are no longer used, and unwanted what is deleted if it exists.
	expiring, unwanted []client.Object
}

func (r *renderer) render(ctx context.Context, files client.Reader, warn render.Warn) (_ []client.Object, err error) {
	r.warn = warn
	if r.Options, err = r.chosen.options(os.Getenv); err != nil {
		return nil, err
	}
	if err := r.read(ctx, files, metav1.NamespaceAll); err != nil {
		return nil, err
	}
	r.guest = files
	first, err := r.renderComponent()
	if err != nil {
		return nil, err
	}
	second, err := r.renderGuest(ctx)
	return append(first, second...), err
}

func (r *renderer) read(ctx context.Context, cluster client.Reader, namespace string) error {
	var planes hyperv1.HostedControlPlaneList
	if err := cluster.List(ctx, &planes, client.InNamespace(namespace)); err != nil {
		return err
	}
	switch {
	case len(planes.Items) == 0:
		return render.Missing("HostedControlPlane")
	case len(planes.Items) > 1:
		return errSeveralPlanes
	case !karpenter.EnabledOn(&planes.Items[0]):
		return fmt.Errorf("HostedControlPlane %s does not ask for Karpenter on AWS in spec.autoNode and spec.platform", planes.Items[0].Name)
	}
	plane, err := hosted.ReadPlane(ctx, cluster, planes.Items[0].Namespace)
	if err != nil {
		return err
	}
	if r.inputs, err = hosted.Read(ctx, cluster, plane); err != nil {
		return err
	}
	var deployment appsv1.Deployment
	if err := cluster.Get(ctx, client.ObjectKey{Namespace: plane.Namespace, Name: component.ControlPlaneOperator}, &deployment); client.IgnoreNotFound(err) != nil {
		return err
	}
	r.Component.ControlPlaneOperatorImage = cmp.Or(r.Component.ControlPlaneOperatorImage, component.ImageIn(&deployment))
	if key, named := hcp.HostedCluster(plane.HostedControlPlane); named && r.IgnitionEndpoint == "" {
		var hostedCluster hyperv1.HostedCluster
		if err := cluster.Get(ctx, key, &hostedCluster); client.IgnoreNotFound(err) != nil {
			return err
		}
		r.IgnitionEndpoint = hostedCluster.Status.IgnitionEndpoint
	}

	r.releases = hosted.Releases{Inputs: r.inputs, Registry: release.NewRegistry(), Mirrors: r.Mirrors, UpdateService: r.UpdateService}.Waiting(ctx)
	if r.releasesFile != "" {
		r.releases, err = release.LoadCatalog(r.releasesFile)
	}
	return err
}

// renderComponent returns Karpenter itself.
func (r *renderer) renderComponent() ([]client.Object, error) {
	plane := r.inputs.Plane
	facts, err := r.releases.Facts(hcp.ReleaseImage(plane.HostedControlPlane))
	if err != nil {
		return nil, err
	}
	objects, err := component.Render(r.inputs, facts, r.Component)
	if err != nil {
		return nil, err
	}
	monitor, monitorErr := component.Monitor(plane, r.Component)
	taint, taintErr := ignition.TaintConfigMap(plane)
	if err := errors.Join(monitorErr, taintErr); err != nil {
		return nil, err
	}
	return append(objects, monitor, component.Record(plane), taint), nil
}

// renderGuest returns the hosted cluster's objects, and what its classes need beside the HCP.
func (r *renderer) renderGuest(ctx context.Context) (objects []client.Object, err error) {
	for _, name := range guest.CRDNames {
		crd, err := guest.CRD(name)
		if err != nil {
			return nil, err
		}
		if r.withCRDs {
			objects = append(objects, crd)
		}
	}
	if r.inputs.ClassesOverridden() {
		return objects, nil
	}
	forClasses, err := r.renderClasses(ctx)
	return slices.Concat(objects, []client.Object{guest.Policy(), guest.Binding()}, forClasses), err
}
