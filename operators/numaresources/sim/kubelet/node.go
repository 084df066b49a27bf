package kubelet

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/component-base/version"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/util/taints"
)

// Node is a kubelet in a Cluster.
type Node struct {
	cluster *Cluster
	kubelet *Kubelet
	options NodeOptions
	queue   workqueue.TypedRateLimitingInterface[cache.ObjectName]
	stop    context.CancelFunc

	// working is held while a pod is handled, and by Hold.
	working sync.Mutex
	pods    map[cache.ObjectName]*podRecord

	publishing sync.Mutex
	published  *nrtv1alpha2.NodeResourceTopology
}

func newNode(cluster *Cluster, k *Kubelet, options NodeOptions) *Node {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second)
	return &Node{
		cluster: cluster,
		kubelet: k,
		options: options,
		queue:   workqueue.NewTypedRateLimitingQueue(backoff),
		pods:    map[cache.ObjectName]*podRecord{},
	}
}

func (n *Node) start() {
	var ctx context.Context
	ctx, n.stop = context.WithCancel(n.cluster.running)
	context.AfterFunc(ctx, n.queue.ShutDown)
	n.cluster.workers.Go(func() { n.handlePods(ctx) })
	if !n.options.NoHeartbeat {
		// kube-controller-manager allows 50 s.
		n.cluster.workers.Go(func() { wait.JitterUntilWithContext(ctx, n.heartbeat, 10*time.Second, 0.5, true) })
	}
}

// Stop makes the node fall silent. Its objects stay.
func (n *Node) Stop() { n.stop() }

// Hold keeps the kubelet from learning of changes to its pods until release is called. Release before Cluster.Stop.
func (n *Node) Hold() (release func()) {
	n.working.Lock()
	return sync.OnceFunc(n.working.Unlock)
}

// SetDevices replaces the kubelet's devices and reports the new totals.
func (n *Node) SetDevices(ctx context.Context, devices []Device) error {
	n.kubelet.SetDevices(devices)
	if err := n.register(ctx); err != nil {
		return err
	}
	return n.publish(ctx)
}

func (n *Node) register(ctx context.Context) error {
	nodes := n.cluster.client.CoreV1().Nodes()
	labels := map[string]string{corev1.LabelHostname: n.kubelet.Name(), corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	maps.Copy(labels, n.options.Labels)
	_, err := nodes.Create(ctx, &corev1.Node{Name: n.kubelet.Name(), Labels: labels}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := nodes.Get(ctx, n.kubelet.Name(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		n.fillStatus(&node.Status)
		if node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil {
			return err
		}
		for key, value := range labels {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
		// The API server taints new Nodes, and there may be no controller to undo that.
		node.Spec.Taints, _ = taints.DeleteTaintsByKey(node.Spec.Taints, corev1.TaintNodeNotReady)
		_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

// Version is the release whose managers the simulated kubelet runs.
const Version = "v" + version.DefaultKubeBinaryVersion + ".0"

func (n *Node) fillStatus(status *corev1.NodeStatus) {
	now := metav1.Now()
	status.Capacity, status.Allocatable = n.kubelet.Totals()
	status.NodeInfo.KubeletVersion = Version
	status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: now, LastTransitionTime: now},
	}
	status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: Address}}
	if n.options.Server != nil {
		status.DaemonEndpoints.KubeletEndpoint.Port = int32(n.options.Server.Port)
	}
}

func (n *Node) heartbeat(ctx context.Context) {
	leases := n.cluster.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	spec := coordinationv1.LeaseSpec{HolderIdentity: new(n.kubelet.Name()), LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NowMicro())}
	lease, err := leases.Get(ctx, n.kubelet.Name(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = leases.Create(ctx, &coordinationv1.Lease{Name: n.kubelet.Name(), Spec: spec}, metav1.CreateOptions{})
	case err == nil:
		lease.Spec = spec
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Could not renew the Lease of a simulated node", "node", n.kubelet.Name())
	}
}

func (n *Node) publish(ctx context.Context) error {
	if !n.options.Publish {
		return nil
	}
	n.publishing.Lock()
	defer n.publishing.Unlock()
	topologies := n.cluster.topologies.TopologyV1alpha2().NodeResourceTopologies()
	desired, last := n.kubelet.Topology(), n.published
	var err error
	if last == nil {
		last, err = topologies.Get(ctx, desired.Name, metav1.GetOptions{})
	}
	switch {
	case apierrors.IsNotFound(err):
		last, err = topologies.Create(ctx, desired, metav1.CreateOptions{})
	case err == nil && (!equality.Semantic.DeepEqual(last.Attributes, desired.Attributes) || !equality.Semantic.DeepEqual(last.Zones, desired.Zones)):
		desired.ResourceVersion = last.ResourceVersion
		last, err = topologies.Update(ctx, desired, metav1.UpdateOptions{})
	}
	if err != nil {
		n.published = nil
		return fmt.Errorf("publishing the topology of %s: %w", desired.Name, err)
	}
	n.published = last
	return nil
}
