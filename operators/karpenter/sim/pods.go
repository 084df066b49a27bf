package sim

import (
	"context"
	"maps"
	"net"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

// Pods returns the options with which a pod runner starts the operator, and the real Karpenter in place of
// OpenShift's build, with their AWS SDKs kept on the stand-in.
func (h *HostedCluster) Pods() (podrunner.Options, error) {
	server, err := url.Parse(h.Guest.Config.Host)
	if err != nil {
		return podrunner.Options{}, err
	}
	operator := podrunner.Operator(testenv.Binary(OperatorName))
	return podrunner.Options{
		Hosts: func(*corev1.Pod) map[string]string { return map[string]string{"kube-apiserver:6443": server.Host} },
		Programs: map[string]podrunner.Program{
			OperatorCommand: {Path: operator.Path, Prepare: func(launch *podrunner.Launch) error {
				maps.Copy(launch.Env, h.AWS.Environment())
				return operator.Prepare(launch)
			}},
			ComponentImage(Version, release.KarpenterComponent): {Path: testenv.Binary("karpenter/karpenter"), Prepare: func(launch *podrunner.Launch) error {
				maps.Copy(launch.Env, h.AWS.Environment())
				launch.Env["ISOLATED_VPC"] = "true" // or it would ask for prices
				metrics, err := launch.Address(8080)
				if err == nil {
					_, launch.Env["METRICS_PORT"], err = net.SplitHostPort(metrics)
				}
				return err
			}},
		},
	}, nil
}

// BootInstances has each instance that Karpenter launches join the hosted cluster and run its pods, until ctx ends.
// joined gets the outcome for each. AWS from then on trusts only this cluster's tokens.
func (h *HostedCluster) BootInstances(ctx context.Context, joined func(Instance, error)) {
	h.AWS.Change(func(aws *Behaviour) {
		aws.Trusts = h.Guest.TrustedByAWS
		aws.Boot = func(instance Instance) {
			joined(instance, h.Guest.Join(ctx, instance))
			h.Guest.RunPods(ctx, instance.Name())
		}
	})
}

// NewPod returns a pod that asks for one CPU.
func NewPod(name string) *corev1.Pod {
	return &corev1.Pod{Namespace: metav1.NamespaceDefault, Name: name, Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name: "work", Image: "work", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}},
	}}}}
}
