package command

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// singleNodeLeaseDuration lets a leader ride out a restart of the cluster's only API server.
const singleNodeLeaseDuration = 270 * time.Second

// fitToCluster fills in what the flags left open, so that with no flags we serve the namespace and contend
// for the Lease that a stock controller would. It fails rather than guess: a wrong guess has both scaling.
// Where it relied on stock's namespace being absent, it returns a guard for the manager to run.
func (s *settings) fitToCluster(ctx context.Context, connection operator.Connection) (guard manager.Runnable, err error) {
	if s.LeaderElect && s.LeaseDuration == 0 {
		if s.LeaseDuration, err = leaseDurationFor(ctx, connection); err != nil {
			return nil, err
		}
	}
	s.LeaseNamespace = cmp.Or(s.LeaseNamespace, s.namespace)
	if s.namespaceGiven && (s.LeaseNamespace != "" || !s.LeaderElect) {
		return nil, nil
	}

	core, err := coreclient.NewForConfig(connection.Config)
	if err != nil {
		return nil, err
	}
	_, err = core.Namespaces().Get(ctx, machineset.StockNamespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return stockNamespaceGuard{core: core}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("looking for namespace %s (or pass --namespace): %w", machineset.StockNamespace, err)
	}
	s.LeaseNamespace = cmp.Or(s.LeaseNamespace, machineset.StockNamespace)
	if !s.namespaceGiven {
		s.namespace = machineset.StockNamespace
	}
	return nil, nil
}

func leaseDurationFor(ctx context.Context, connection operator.Connection) (time.Duration, error) {
	client, err := dynamic.NewForConfig(connection.Config)
	if err != nil {
		return 0, err
	}
	// Unstructured, because linking OpenShift's config API for one field costs memory on every cluster.
	infrastructures := schema.GroupVersionResource{Group: "config.openshift.io", Version: "v1", Resource: "infrastructures"}
	infrastructure, err := client.Resource(infrastructures).Get(ctx, "cluster", metav1.GetOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return operator.DefaultLeaseDuration, nil // any duration is safe: the Lease records it for the other contenders
	}
	if err != nil {
		return 0, fmt.Errorf("reading Infrastructure cluster: %w", err)
	}
	if topology, _, _ := unstructured.NestedString(infrastructure.Object, "status", "controlPlaneTopology"); topology == "SingleReplica" {
		return singleNodeLeaseDuration, nil
	}
	return operator.DefaultLeaseDuration, nil
}

// stockNamespaceGuard stops the operator when stock's namespace appears, since a stock controller there
// would elect through another Lease than ours. The next start finds the namespace.
type stockNamespaceGuard struct{ core coreclient.CoreV1Interface }

func (stockNamespaceGuard) NeedLeaderElection() bool { return false }

func (g stockNamespaceGuard) Start(ctx context.Context) error {
	namespaces := cache.NewListWatchFromClient(g.core.RESTClient(), "namespaces", metav1.NamespaceAll, operator.Named(machineset.StockNamespace))
	_, err := watchtools.UntilWithSync(ctx, namespaces, &corev1.Namespace{}, nil, func(event watch.Event) (bool, error) {
		return event.Type == watch.Added, nil
	})
	switch {
	case err == nil:
		return fmt.Errorf("namespace %s has appeared: stopping, to start again with the Lease that a stock controller would use", machineset.StockNamespace)
	case ctx.Err() == nil:
		return fmt.Errorf("watching for namespace %s: %w", machineset.StockNamespace, err)
	default:
		return nil
	}
}
