package kubescheduler

import (
	"context"
	"errors"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

// managementNode runs the control plane's pods and the operator.
const managementNode = "hosted-control-planes"

func (c *chapter) startHostedCluster(ctx context.Context) (err error) {
	c.Step("Start a second API server as a hosted cluster with %d nodes. Its control plane is in namespace %s, as HyperShift would leave it.", size, namespace)
	if c.guest, err = sim.StartGuest(ctx, size); err != nil {
		return err
	}
	c.Defer(c.guest.Stop)
	credentials, err := sim.NewCredentials(c.guest.Cluster)
	if err != nil {
		return err
	}
	if err := errors.Join(c.addNode(ctx), hypershift.Install(ctx, c.Cluster),
		c.Client.Create(ctx, &corev1.Namespace{Name: namespace})); err != nil {
		return err
	}
	c.Say("its kubeconfig: %s", c.guest.Kubeconfig)
	plane := hypershift.NewControlPlane(namespace)
	plane.Spec.ControllerAvailabilityPolicy = hyperv1.SingleReplica
	plane.Spec.NodeSelector = map[string]string{corev1.LabelHostname: managementNode}
	return sim.CreateControlPlane(ctx, c.Client, plane, credentials)
}

// addNode adds a node whose taint, which control planes tolerate, keeps the other chapters' pods off it.
func (c *chapter) addNode(ctx context.Context) error {
	options, err := sim.SchedulerPods(ctx, c.guest.Cluster)
	if err != nil {
		return err
	}
	options.Programs[sim.OperatorCommand] = podrunner.Operator(testenv.Binary(sim.OperatorName))
	node := sim.NewNode(managementNode, "")
	delete(node.Labels, corev1.LabelTopologyZone)
	node.Spec.Taints = []corev1.Taint{{Key: "hypershift.openshift.io/control-plane", Value: "true", Effect: corev1.TaintEffectNoSchedule}}
	return c.AddNode(ctx, node, options)
}

func (c *chapter) install(ctx context.Context) error {
	c.Step("Install the operator from manifests/kube-scheduler. It runs from that Deployment, as its own ServiceAccount.")
	if err := c.Install(ctx, "manifests/kube-scheduler"); err != nil {
		return err
	}
	return c.Pin(ctx, sim.OperatorNamespace, sim.OperatorName, managementNode)
}
