package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/nodegroups"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerdeploy"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
)

const imageRestrictionVariable = "EXPORTER_IMAGE_RESTRICTION"

// defaultVariables names, by flag, the variable that the stock operator takes for the same purpose.
var defaultVariables = map[string]string{
	"image-exporter": "RELATED_IMAGE_EXPORTER", "image-scheduler": "RELATED_IMAGE_SCHEDULER", "operand-namespace": "NAMESPACE",
}

// settings decide what is written, so running and rendering share them.
type settings struct {
	platform          platform.Platform
	platformVersion   string
	namespace         string
	exporterImage     string
	schedulerImage    string
	poolLabel         string
	podResourcesDir   string
	kubeletConfigFile string
}

func (s *settings) addTo(flags *pflag.FlagSet) {
	flags.Var(&s.platform, "platform", "Kubernetes, OpenShift or HyperShift. Default: detected.")
	flags.StringVar(&s.platformVersion, "platform-version", "", "OpenShift version, such as 4.18. Default: that of ClusterOperator openshift-apiserver.")
	flags.StringVar(&s.namespace, "operand-namespace", "",
		"Namespace for exporters and a scheduler that do not run yet. Default: $NAMESPACE, or the operator's own.")
	flags.StringVar(&s.exporterImage, "image-exporter", os.Getenv(defaultVariables["image-exporter"]), "Image of the exporter. Default: $RELATED_IMAGE_EXPORTER, or the operator's own.")
	flags.StringVar(&s.schedulerImage, "image-scheduler", os.Getenv(defaultVariables["image-scheduler"]),
		"Image of the Nodeworks scheduler. Default: $RELATED_IMAGE_SCHEDULER, or the operator's own.")
	flags.StringVar(&s.poolLabel, "pool-label", "",
		"On plain Kubernetes, the node label whose value is a node group's poolName. Default: poolName is a node role.")
	flags.StringVar(&s.podResourcesDir, "pod-resources-dir", rte.DefaultPodResourcesDir, "Folder on each node that holds the kubelet's podresources socket.")
	flags.StringVar(&s.kubeletConfigFile, "kubelet-config-file", rte.DefaultKubeletConfigFile,
		`On plain Kubernetes, the file on each node to read when the kubelet's /configz cannot be; "none" mounts no file.`)
}

func (s *settings) validate() error {
	if problems := validation.IsQualifiedName(s.poolLabel); s.poolLabel != "" && len(problems) > 0 {
		return fmt.Errorf("--pool-label %q is not a label key: %s", s.poolLabel, problems[0])
	}
	if problems := validation.IsDNS1123Label(s.namespace); s.namespace != "" && len(problems) > 0 {
		return fmt.Errorf("--operand-namespace %q: %s", s.namespace, problems[0])
	}
	if !path.IsAbs(s.podResourcesDir) || !path.IsAbs(s.kubeletConfigFile) && s.kubeletConfigFile != "none" {
		return errors.New("--pod-resources-dir and --kubelet-config-file must be absolute paths")
	}
	return nil
}

// environment finds out from cluster what the flags leave open.
func (s *settings) environment(ctx context.Context, cluster client.Reader, ownNamespace string) (operand.Environment, error) {
	env := operand.Environment{Cluster: cluster, Platform: s.platform, Namespace: cmp.Or(s.namespace, os.Getenv(defaultVariables["operand-namespace"]), ownNamespace)}
	err := s.validate()
	if err != nil {
		return env, err
	}
	if s.platformVersion != "" {
		if env.Version, err = version.ParseGeneric(s.platformVersion); err != nil {
			return env, fmt.Errorf("--platform-version: %w; write it like 4.18", err)
		}
	}
	if env.Platform == "" {
		env.Platform, err = platform.Detect(ctx, cluster)
	}
	return env, err
}

// ownContainer returns the operator's own container, whose image holds the exporter and the scheduler too.
func (s *settings) ownContainer(ctx context.Context, cluster client.Reader, namespace string) (corev1.Container, error) {
	if s.exporterImage != "" && s.schedulerImage != "" {
		return corev1.Container{}, nil
	}
	name := os.Getenv("PODNAME")
	if name == "" {
		return corev1.Container{}, errors.New("the operator's own image is unknown: set PODNAME to its pod, or pass --image-exporter and --image-scheduler")
	}
	var pod corev1.Pod
	if err := cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &pod); err != nil {
		return corev1.Container{}, fmt.Errorf("finding the operator's own image: %w", err)
	}
	// A service mesh may put its proxy first.
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == containerName })
	return pod.Spec.Containers[max(i, 0)], nil
}

func (s *settings) planners(env operand.Environment, own corev1.Container) (nodegroups.Planner, schedulerdeploy.Planner) {
	pick := func(chosen string) (string, corev1.PullPolicy) {
		if chosen != "" {
			return chosen, ""
		}
		return own.Image, own.ImagePullPolicy
	}
	exporters := nodegroups.Planner{
		Environment:    env,
		Exporter:       rte.Exporter{PodResourcesDir: s.podResourcesDir},
		AllowImageSpec: os.Getenv(imageRestrictionVariable) == "false",
		PoolLabel:      s.poolLabel,
	}
	exporters.Exporter.Image, exporters.Exporter.PullPolicy = pick(s.exporterImage)
	if s.kubeletConfigFile != "none" {
		exporters.Exporter.KubeletConfigFile = s.kubeletConfigFile
	}
	scheduler := schedulerdeploy.Planner{Environment: env}
	scheduler.Image, scheduler.PullPolicy = pick(s.schedulerImage)
	return exporters, scheduler
}
