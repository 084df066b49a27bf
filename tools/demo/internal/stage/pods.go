package stage

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

// AddNode adds a node with the heartbeat that kube-controller-manager wants, and runs the pods that are bound to it.
func (s *Stage) AddNode(ctx context.Context, node *corev1.Node, options podrunner.Options) error {
	name := node.Name
	if err := s.Client.Create(ctx, node); err != nil {
		return err
	}
	go testenv.Heartbeat(ctx, s.Client, name)
	runner := podrunner.New(s.Cluster, options)
	s.Defer(func() error {
		runner.Close()
		return nil
	})
	return runner.Serve(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == name })
}

// Pin runs one replica of a Deployment on a node, so that it lands on no other chapter's.
func (s *Stage) Pin(ctx context.Context, namespace, deployment, node string) error {
	_, err := s.Kubectl(ctx, "patch", "deployment", deployment, "-n", namespace, "-p",
		fmt.Sprintf(`{"spec":{"replicas":1,"template":{"spec":{"nodeName":%q}}}}`, node))
	return err
}
