package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"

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
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// settings decide what is written, so running and rendering share them.
type settings struct {
	flags *pflag.FlagSet
	// getenv reads the variables that the stock operator takes.
	getenv func(name string) string

	platform          platform.Platform
	platformVersion   string
	namespace         string
	exporterImage     string
	schedulerImage    string
	poolLabel         string
	podResourcesDir   string
	kubeletConfigFile string
}

func (s *settings) addTo(all *pflag.FlagSet) {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	s.flags, s.getenv = flags, os.Getenv
	flags.Var(&s.platform, "platform", "Kubernetes, OpenShift or HyperShift. Default: detected.")
	flags.StringVar(&s.platformVersion, "platform-version", "", "OpenShift version, such as 4.18. Default: that of ClusterOperator openshift-apiserver.")
	flags.StringVar(&s.namespace, "operand-namespace", "",
		"Namespace for exporters and a scheduler that do not run yet. Default: $NAMESPACE, or the operator's own.")
	flags.StringVar(&s.exporterImage, "image-exporter", "", "Image of the exporter. Default: $RELATED_IMAGE_EXPORTER, or the operator's own.")
	flags.StringVar(&s.schedulerImage, "image-scheduler", "",
		"Image of the Nodeworks scheduler. Default: $RELATED_IMAGE_SCHEDULER, or the operator's own.")
	flags.StringVar(&s.poolLabel, "pool-label", "",
		"On plain Kubernetes, the node label whose value is a node group's poolName. Default: poolName is a node role.")
	flags.StringVar(&s.podResourcesDir, "pod-resources-dir", rte.DefaultPodResourcesDir, "Folder on each node that holds the kubelet's podresources socket.")
	flags.StringVar(&s.kubeletConfigFile, "kubelet-config-file", rte.DefaultKubeletConfigFile,
		`On plain Kubernetes, the file on each node to read when the kubelet's /configz cannot be; "none" mounts no file.`)
	all.AddFlagSet(flags)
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
	env := operand.Environment{Cluster: cluster, Platform: s.platform, Namespace: cmp.Or(s.namespace, s.getenv("NAMESPACE"), ownNamespace)}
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
	if exporter, scheduler := s.images(); exporter != "" && scheduler != "" {
		return corev1.Container{}, nil
	}
	podName := s.getenv("PODNAME")
	if podName == "" {
		return corev1.Container{}, errors.New("the operator's own image is unknown: set PODNAME to its pod, or pass --image-exporter and --image-scheduler")
	}
	var pod corev1.Pod
	if err := cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: podName}, &pod); err != nil {
		return corev1.Container{}, fmt.Errorf("finding the operator's own image: %w", err)
	}
	return workload.MainContainer(&pod.Spec, name), nil
}

// images returns "" for one that is to be the operator's own.
func (s *settings) images() (exporter, scheduler string) {
	return cmp.Or(s.exporterImage, s.getenv("RELATED_IMAGE_EXPORTER")), cmp.Or(s.schedulerImage, s.getenv("RELATED_IMAGE_SCHEDULER"))
}

func (s *settings) planners(env operand.Environment, own corev1.Container) (nodegroups.Planner, schedulerdeploy.Planner) {
	pick := func(chosen string) (string, corev1.PullPolicy) {
		if chosen != "" {
			return chosen, ""
		}
		return own.Image, own.ImagePullPolicy
	}
	exporterImage, schedulerImage := s.images()
	exporters := nodegroups.Planner{
		Environment:    env,
		Exporter:       rte.Exporter{PodResourcesDir: s.podResourcesDir},
		AllowImageSpec: s.getenv("EXPORTER_IMAGE_RESTRICTION") == "false",
		PoolLabel:      s.poolLabel,
	}
	exporters.Exporter.Image, exporters.Exporter.PullPolicy = pick(exporterImage)
	if s.kubeletConfigFile != "none" {
		exporters.Exporter.KubeletConfigFile = s.kubeletConfigFile
	}
	scheduler := schedulerdeploy.Planner{Environment: env}
	scheduler.Image, scheduler.PullPolicy = pick(schedulerImage)
	return exporters, scheduler
}
