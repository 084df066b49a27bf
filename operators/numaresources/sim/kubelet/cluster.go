package kubelet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	nrtclient "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/generated/clientset/versioned"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Cluster attaches simulated kubelets to an API server. They share one client and one watch of pods.
type Cluster struct {
	client     kubernetes.Interface
	topologies nrtclient.Interface
	pods       cache.SharedIndexInformer

	// running ends with Stop. Nodes live as long as it does, not as long as the call that added them.
	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mutex sync.Mutex
	nodes map[string]*Node
}

// NodeOptions say how a kubelet behaves in a Cluster.
type NodeOptions struct {
	// Labels are added to the Node's hostname, OS and architecture labels.
	Labels map[string]string
	// Server, if set, gives the Node its kubelet port, so that an exporter finds /configz.
	Server *Server
	// Publish writes the node's NodeResourceTopology after every change, in place of an exporter.
	Publish bool
	// NoHeartbeat saves the Lease writes where no kube-controller-manager looks at them.
	NoHeartbeat bool
	// StartDelay is how long an admitted pod stays Pending before it is Running.
	StartDelay time.Duration
	// RunsElsewhere picks pods that are admitted here, but whose status and deletion are left to another runner.
	RunsElsewhere func(*corev1.Pod) bool
}

const byNode = "node"

// NewCluster starts watching bound pods. config needs an administrator's rights. Call Stop after use.
func NewCluster(ctx context.Context, config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter, config.UserAgent = -1, nil, "simulated-kubelet"
	topologies, err := nrtclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{client: client, topologies: topologies, nodes: map[string]*Node{}}
	c.running, c.stop = context.WithCancel(context.WithoutCancel(ctx))

	bound := cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "pods", "", fields.OneTermNotEqualSelector("spec.nodeName", ""))
	c.pods = cache.NewSharedIndexInformer(bound, &corev1.Pod{}, 0, cache.Indexers{
		byNode: func(pod any) ([]string, error) { return []string{pod.(*corev1.Pod).Spec.NodeName}, nil },
	})
	_, err = c.pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    c.dispatch,
		UpdateFunc: func(_, pod any) { c.dispatch(pod) },
		DeleteFunc: c.dispatch,
	})
	c.workers.Go(func() { c.pods.RunWithContext(c.running) })
	if err != nil || !cache.WaitForCacheSync(ctx.Done(), c.pods.HasSynced) {
		c.Stop()
		return nil, fmt.Errorf("watching pods: %w", errors.Join(err, ctx.Err()))
	}
	return c, nil
}

// Authorizer returns the check that a real kubelet of this cluster makes on /configz.
func (c *Cluster) Authorizer() Authorizer { return WebhookAuthorizer(c.client) }

// Add registers a Ready Node for the kubelet, or takes over the one of its name, and starts admitting the pods bound to it.
func (c *Cluster) Add(ctx context.Context, k *Kubelet, options NodeOptions) (*Node, error) {
	node := newNode(c, k, options)
	if err := node.register(ctx); err != nil {
		return nil, fmt.Errorf("registering Node %s: %w", k.Name(), err)
	}
	if err := node.publish(ctx); err != nil {
		return nil, err
	}
	c.mutex.Lock()
	c.nodes[k.Name()] = node
	c.mutex.Unlock()

	waiting, err := c.pods.GetIndexer().ByIndex(byNode, k.Name())
	for _, pod := range waiting {
		c.dispatch(pod)
	}
	node.start()
	return node, err
}

// Stop ends every node's work and waits for that. It closes no Kubelet or Server, and deletes nothing.
func (c *Cluster) Stop() {
	c.stop()
	c.workers.Wait()
}

func (c *Cluster) dispatch(object any) {
	if gone, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = gone.Obj
	}
	pod := object.(*corev1.Pod)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if node := c.nodes[pod.Spec.NodeName]; node != nil {
		node.queue.Add(cache.MetaObjectToName(pod))
	}
}
