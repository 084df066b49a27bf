package nodecache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/shared/salvage"
)

// Follow feeds the cache from the scheduler's informers, and adds two of its own to them. The scheduler
// starts them all, and waits for them before it stands for leader: also for the topology CRD, if that is missing.
func (c *Cache) Follow(factory informers.SharedInformerFactory, config *rest.Config) error {
	client, err := topologyClient(config)
	if err != nil {
		return fmt.Errorf("making a client for NodeResourceTopologies: %w", err)
	}
	topologies := factory.InformerFor(&nrtv1alpha2.NodeResourceTopology{}, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
		source := cache.NewListWatchFromClient(client, "noderesourcetopologies", metav1.NamespaceAll, fields.Everything())
		return cache.NewSharedIndexInformer(source, &nrtv1alpha2.NodeResourceTopology{}, 0, nil)
	})
	leases := factory.InformerFor(&coordinationv1.Lease{}, func(client kubernetes.Interface, _ time.Duration) cache.SharedIndexInformer {
		return coordinationinformers.NewFilteredLeaseInformer(client, metav1.NamespaceAll, 0, nil, func(options *metav1.ListOptions) {
			options.LabelSelector = topology.LeaseLabel + "=true"
		})
	})
	return errors.Join(
		follow(c, factory.Core().V1().Pods().Informer(), c.podChanged),
		follow(c, factory.Core().V1().Nodes().Informer(), c.nodeChanged),
		follow(c, topologies, c.topologyChanged),
		follow(c, leases, c.leaseChanged),
	)
}

func topologyClient(config *rest.Config) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := nrtv1alpha2.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return rest.RESTClientFor(salvage.Config(config, scheme, nrtv1alpha2.SchemeGroupVersion))
}

// follow calls changed with nil for the side on which the object does not exist.
func follow[T any](c *Cache, informer cache.SharedIndexInformer, changed func(before, after *T)) error {
	typed := func(object any) *T {
		if tombstone, missed := object.(cache.DeletedFinalStateUnknown); missed {
			object = tombstone.Obj
		}
		t, _ := object.(*T)
		return t
	}
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(nil, typed(object)) },
		UpdateFunc: func(before, after any) { changed(typed(before), typed(after)) },
		DeleteFunc: func(object any) {
			if last := typed(object); last != nil {
				changed(last, nil)
			}
		},
	})
	if err != nil {
		return fmt.Errorf("following %T: %w", (*T)(nil), err)
	}
	c.feeds = append(c.feeds, registration.HasSyncedChecker())
	return nil
}

// WaitForSync returns once the cache has taken in all that the informers first listed.
func (c *Cache) WaitForSync(ctx context.Context) error {
	for _, feed := range c.feeds {
		select {
		case <-feed.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// podChanged sees a pod that has ended as deleted, because the scheduler's informer leaves those out.
func (c *Cache) podChanged(before, after *corev1.Pod) {
	if before != nil && (after == nil || after.UID != before.UID) {
		c.Unreserve(before.UID)
		if before.Spec.NodeName != "" {
			c.update(before.Spec.NodeName, func(n *node) bool {
				n.ledger.RemovePod(before.UID, time.Now())
				return true
			})
		}
	}
	if after != nil && after.Spec.NodeName != "" {
		c.update(after.Spec.NodeName, func(n *node) bool { return n.ledger.SetPod(after) })
		// This leaves the pod counted where it is bound. It matters if someone else bound it elsewhere.
		c.Unreserve(after.UID)
	}
}

func (c *Cache) nodeChanged(before, after *corev1.Node) {
	switch {
	case after == nil:
		c.update(before.Name, func(n *node) bool {
			n.ledger.SetStatus(nil)
			return true
		})
	case before == nil || before.Status.NodeInfo.KubeletVersion != after.Status.NodeInfo.KubeletVersion ||
		!equality.Semantic.DeepEqual(before.Status.Capacity, after.Status.Capacity) ||
		!equality.Semantic.DeepEqual(before.Status.Allocatable, after.Status.Allocatable):
		c.update(after.Name, func(n *node) bool {
			n.ledger.SetStatus(&after.Status)
			return true
		})
	}
}

func (c *Cache) topologyChanged(before, after *nrtv1alpha2.NodeResourceTopology) {
	// A new list after a broken watch repeats every object, and a repeat is no news from the node.
	if before != nil && after != nil && before.ResourceVersion == after.ResourceVersion {
		return
	}
	c.update(cmp.Or(after, before).Name, func(n *node) bool {
		n.ledger.SetTopology(after, time.Now())
		return true
	})
}

func (c *Cache) leaseChanged(before, after *coordinationv1.Lease) {
	c.update(cmp.Or(after, before).Name, func(n *node) bool {
		if after == nil {
			delete(n.leases, before.Namespace)
		} else {
			n.leases[after.Namespace] = after
		}
		return true
	})
}
