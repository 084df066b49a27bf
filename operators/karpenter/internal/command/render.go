package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/kubeletconfig"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

var errSeveralPlanes = errors.New("the input has several HostedControlPlanes, and a class does not say whose it is: render one at a time")

// renderer prints what one hosted cluster would hold once the operator has settled.
type renderer struct {
	controller.Options
	releasesFile     string
	targetKubeconfig string
	withCRDs         bool
	warn             func(format string, args ...any)

	// guest holds the hosted cluster's objects.
	guest    client.Reader
	inputs   *hosted.Inputs
	releases release.Source
	// futureUID is given to a default class that does not exist yet.
	futureUID types.UID

	// expiring are the tokens of configs that are no longer used, and unwanted what is deleted if it exists.
	expiring, unwanted []client.Object
}

func newRender(chosen *settings) *cobra.Command {
	var r renderer
	command := render.NewCommand(render.Config{
		Input: render.Input{
			Scheme:     hosted.NewScheme(),
			OwnGroups:  []string{v1.GroupVersion.Group},
			Check:      kubeletconfig.CheckIn(v1.GroupVersion.WithKind("OpenshiftEC2NodeClass").GroupKind(), "spec", "kubelet"),
			Namespaced: []client.Object{&hyperv1.HostedControlPlane{}, &hyperv1.HostedCluster{}, &appsv1.Deployment{}, &corev1.Secret{}, &corev1.ConfigMap{}},
		},
		Example: "  kubectl -n clusters-demo get hostedcontrolplanes,deployments,secrets,configmaps -o yaml |\n" +
			"    karpenter-operator render -f - -f class.yaml --ignition-endpoint ignition.example.com --releases releases.yaml\n" +
			"  karpenter-operator render --diff -n clusters-demo --target-kubeconfig demo.kubeconfig -f class.yaml",
		Render: func(ctx context.Context, cluster client.Reader) (_ []client.Object, err error) {
			if r.Options, err = chosen.options(); err != nil {
				return nil, err
			}
			return r.render(ctx, cluster)
		},
		Diff: func(ctx context.Context, diff *render.Diff) (err error) {
			if r.Options, err = chosen.options(); err != nil {
				return err
			}
			return r.diff(ctx, diff)
		},
		FieldManager: controller.Name,
	})
	r.warn = func(format string, args ...any) { command.PrintErrf("Warning: "+format+"\n", args...) }
	command.Flags().StringVar(&r.releasesFile, "releases", "", "File with the facts of each release image. Default: ask the registry and the update service.")
	command.Flags().BoolVar(&r.withCRDs, "crds", false, "Also print the hosted cluster's four CRDs.")
	command.Flags().StringVar(&r.targetKubeconfig, "target-kubeconfig", "", "For --diff, the path to an administrator's kubeconfig of the hosted cluster.")
	return command
}

func (r *renderer) render(ctx context.Context, files client.Reader) ([]client.Object, error) {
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

	r.releases = remoteSource{ctx, hosted.Releases{Inputs: r.inputs, Registry: release.NewRegistry(), Mirrors: r.Mirrors, UpdateService: r.UpdateService}}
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

func (r *renderer) renderClasses(ctx context.Context) ([]client.Object, error) {
	var list v1.OpenshiftEC2NodeClassList
	if err := r.guest.List(ctx, &list); err != nil {
		return nil, err
	}
	classes, fallback := list.Items, nodeclass.Default(r.inputs.Plane)
	if i := slices.IndexFunc(classes, func(class v1.OpenshiftEC2NodeClass) bool { return class.Name == fallback.Name }); i >= 0 {
		classes[i].Spec = fallback.Spec
	} else {
		classes = slices.Insert(classes, 0, *fallback)
		classes[0].UID = r.futureUID
	}
	objects := []client.Object{fallback}
	for i := range classes {
		if classes[i].DeletionTimestamp != nil {
			r.warn("class %s is being deleted, and is left out", classes[i].Name)
			continue
		}
		rendered, err := r.renderClass(ctx, &classes[i])
		if err != nil {
			return nil, fmt.Errorf("rendering class %s: %w", classes[i].Name, err)
		}
		objects = append(objects, rendered...)
	}
	subnets, err := nodeclass.SubnetsConfigMap(r.inputs.Plane, classes)
	if err != nil {
		return nil, err
	}
	if len(subnets.Data) == 0 {
		r.unwanted = append(r.unwanted, subnets)
		return objects, nil
	}
	return append(objects, subnets), nil
}

func (r *renderer) renderClass(ctx context.Context, class *v1.OpenshiftEC2NodeClass) (objects []client.Object, err error) {
	request := nodeclass.Request{
		Inputs: r.inputs, Class: class, Releases: r.releases, Now: time.Now(), AssumeBuilt: true,
		IgnitionEndpoint: r.IgnitionEndpoint, ControlPlaneOperatorImage: cmp.Or(r.Component.ControlPlaneOperatorImage, r.HyperShiftOperatorImage),
	}
	if request.Existing, err = nodeclass.ReadExisting(ctx, r.guest, class.Name); err != nil {
		return nil, err
	}
	plan := nodeclass.NewPlan(request)
	if refusal, _ := errors.AsType[*hosted.RefusalError](plan.Obstacle); refusal != nil {
		if held := refusal.Reason == v1.ReasonUpgradeInProgress || refusal.Reason == v1.ReasonPaused; !held || plan.EC2NodeClass == nil {
			return nil, refusal
		}
		r.warn("class %s: %v", class.Name, refusal)
	}
	if before := plan.PreviousHash(); before != "" && before != plan.Published.Hash {
		r.warn("class %s would go from config %s to %s, which replaces its nodes", class.Name, before, plan.Published.Hash)
	}
	r.retire(plan)
	if class.Spec.Kubelet.IsZero() {
		r.unwanted = append(r.unwanted, &corev1.ConfigMap{ObjectMeta: r.inputs.Owned(karpenter.KarpenterNodeClassKubeletConfigName(class.Name))})
	} else {
		configMap, err := ignition.KubeletConfigMap(r.inputs.Plane, class)
		if err != nil {
			return nil, err
		}
		objects = append(objects, configMap)
	}
	for _, token := range plan.Tokens {
		objects = append(objects, token)
	}
	return append(objects, plan.Published.UserData, plan.EC2NodeClass), nil
}

func (r *renderer) retire(plan *nodeclass.Plan) {
	for _, generation := range plan.Retired {
		if generation.Token != nil {
			r.expiring = append(r.expiring, ignition.ExpireToken(generation.Token, plan.Now))
		}
		if generation.UserData != nil {
			r.unwanted = append(r.unwanted, &corev1.Secret{ObjectMeta: r.inputs.Owned(generation.UserData.Name)})
		}
	}
}

// remoteSource is a release.Source that waits for its answers.
type remoteSource struct {
	ctx    context.Context
	remote hosted.Releases
}

func (s remoteSource) Facts(image string) (*release.Facts, error) {
	return s.remote.Facts(s.ctx, image)
}

func (s remoteSource) Image(version string) (string, error) { return s.remote.Image(s.ctx, version) }
