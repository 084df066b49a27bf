package command

import (
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/shared/kubeletconfig"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

func newRender(chosen *settings) *cobra.Command {
	r := &renderer{chosen: chosen}
	command := render.NewCommand(render.Config{
		Input: render.Input{
			Scheme:     operator.NewScheme(hosted.Kinds...),
			OwnGroups:  []string{v1.GroupVersion.Group},
			Check:      kubeletconfig.CheckIn(v1.GroupVersion.WithKind("OpenshiftEC2NodeClass").GroupKind(), "spec", "kubelet"),
			Namespaced: []client.Object{&hyperv1.HostedControlPlane{}, &hyperv1.HostedCluster{}, &appsv1.Deployment{}, &corev1.Secret{}, &corev1.ConfigMap{}},
		},
		Example: "  kubectl -n clusters-demo get hostedcontrolplanes,deployments,secrets,configmaps -o yaml |\n" +
			"    karpenter-operator render -f - -f class.yaml --ignition-endpoint ignition.example.com --releases releases.yaml\n" +
			"  karpenter-operator render --diff -n clusters-demo --target-kubeconfig demo.kubeconfig -f class.yaml",
		Render:       r.render,
		Diff:         r.diff,
		FieldManager: controller.Name,
	})
	command.Flags().StringVar(&r.releasesFile, "releases", "", "File with the facts of each release image. Default: ask the registry and the update service.")
	command.Flags().BoolVar(&r.withCRDs, "crds", false, "Also print the hosted cluster's four CRDs.")
	command.Flags().StringVar(&r.targetKubeconfig, "target-kubeconfig", "", "For --diff, the path to an administrator's kubeconfig of the hosted cluster.")
	return command
}
