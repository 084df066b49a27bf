package karpenter

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

// managementNode runs Karpenter and the operator.
const managementNode = "aws-control-planes"

func (c *chapter) startHostedCluster(ctx context.Context) (err error) {
	c.Step("Start another API server as a hosted cluster with no nodes, and stand-ins for AWS, the release registry and HyperShift's ignition server.")
	c.hosted = &sim.HostedCluster{Management: c.Cluster, Namespace: namespace}
	if c.hosted.Guest, err = sim.StartGuest(ctx); err != nil {
		return err
	}
	c.Defer(c.hosted.Guest.Stop)
	c.Say("its kubeconfig: %s", c.hosted.Guest.Kubeconfig)
	if c.hosted.Outside, err = sim.StartOutside(); err != nil {
		return err
	}
	c.deferClose(c.hosted.Close)
	_, err = c.hosted.Guest.StartScheduler()
	if err := errors.Join(err, hypershift.Install(ctx, c.Cluster), c.Client.Create(ctx, &corev1.Namespace{Name: namespace})); err != nil {
		return err
	}
	if err := c.hosted.Create(ctx); err != nil {
		return err
	}
	c.deferClose(c.hosted.Ignition.Close)
	c.hosted.BootInstances(ctx, func(instance sim.Instance, err error) { c.booted.Store(instance.ID, err) })
	return c.addNode(ctx)
}

func (c *chapter) deferClose(end func()) {
	c.Defer(func() error {
		end()
		return nil
	})
}

// addNode adds a node whose taint, which this control plane tolerates, keeps the other chapters' pods off it.
func (c *chapter) addNode(ctx context.Context) error {
	options, err := c.hosted.Pods()
	if err != nil {
		return err
	}
	node := sim.NewNode(sim.Instance{Type: "m5.xlarge"})
	node.ObjectMeta = metav1.ObjectMeta{Name: managementNode, Labels: map[string]string{corev1.LabelHostname: managementNode}}
	node.Spec = corev1.NodeSpec{Taints: []corev1.Taint{{Key: "hypershift.openshift.io/cluster", Value: namespace, Effect: corev1.TaintEffectNoSchedule}}}
	return errors.Join(c.AddNode(ctx, node, options), c.Client.Patch(ctx, c.hosted.Plane,
		client.RawPatch(types.MergePatchType, []byte(`{"spec":{"nodeSelector":{"`+corev1.LabelHostname+`":"`+managementNode+`"}}}`))))
}

func (c *chapter) install(ctx context.Context) error {
	c.Step("Install the operator from manifests/karpenter, and have HyperShift scale its own down.")
	if err := errors.Join(c.Install(ctx, "manifests/karpenter"), c.hosted.ScaleDownStock(ctx, true)); err != nil {
		return err
	}
	return c.Pin(ctx, sim.OperatorNamespace, sim.OperatorName, managementNode)
}
