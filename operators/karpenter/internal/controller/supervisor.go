package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

// assignment is what a session is built from. When any of it changes, a new session takes over.
type assignment struct {
	namespace, infraID string
	region, roleARN    string
	plane              types.UID
	hostedCluster      types.NamespacedName
	// kubeconfig is empty if the operator serves one cluster.
	kubeconfig string
}

type supervisor struct {
	manager  manager.Manager
	cache    client.Reader
	options  Options
	registry *release.Registry
	ended    *trigger

	mu       sync.Mutex
	sessions map[string]*running
	// stopping is set once the process is on its way out.
	stopping bool
}

type running struct {
	assignment
	cancel context.CancelFunc
	done   chan struct{}
	// err is why the session ended, once done is closed.
	err error
}

func newSupervisor(mgr manager.Manager, options Options) *supervisor {
	return &supervisor{manager: mgr, cache: mgr.GetCache(), options: options, registry: release.NewRegistry(), ended: &trigger{}, sessions: map[string]*running{}}
}

// Reconcile makes a namespace have the session that it should, or none.
func (s *supervisor) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	namespace := request.Name
	wanted, err := s.assignment(ctx, namespace)
	lacksKubeconfig := errors.Is(err, errNoKubeconfig)
	if err != nil && !lacksKubeconfig {
		return reconcile.Result{}, err
	}
	s.mu.Lock()
	current := s.sessions[namespace]
	s.mu.Unlock()
	if current != nil {
		failed := isClosed(current.done)
		if wanted != nil && current.assignment == *wanted && !failed {
			return reconcile.Result{}, nil
		}
		s.stop(current)
		if failed {
			return reconcile.Result{}, fmt.Errorf("serving namespace %s: %w", namespace, current.err)
		}
		log.FromContext(ctx).Info("Stopped serving a hosted cluster", "controlPlane", namespace)
	}
	if wanted == nil {
		if forgetMetrics(namespace); lacksKubeconfig {
			startMetrics(namespace)
		}
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, s.start(ctx, *wanted)
}

// errNoKubeconfig is for a cluster that has been handed over, so that nobody serves it. A watch sees the Secret come.
var errNoKubeconfig = errors.New("the hosted cluster has no kubeconfig")

// assignment returns nil if the namespace is not ours to serve.
func (s *supervisor) assignment(ctx context.Context, namespace string) (*assignment, error) {
	plane, err := hcp.GetHCP(ctx, s.cache, namespace)
	if errors.Is(err, hcp.ErrHCPNotFound) || meta.IsNoMatchError(err) || err == nil && !karpenter.EnabledOn(plane) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	wanted := &assignment{namespace: namespace, infraID: plane.Spec.InfraID, region: plane.Spec.Platform.AWS.Region, plane: plane.UID}
	wanted.hostedCluster, _ = hcp.HostedCluster(plane)
	if aws := plane.Spec.AutoNode.Provisioner.Karpenter.AWS; aws != nil {
		wanted.roleARN = aws.RoleARN
	}
	if s.options.servesOne() {
		return wanted, nil
	}
	if !hcp.ScaledDown(plane, Name) {
		return nil, nil
	}
	if runs, err := s.stockRuns(ctx, namespace); err != nil || runs {
		log.FromContext(ctx).Info("Waiting for HyperShift's Karpenter operator to stop", "controlPlane", namespace)
		return nil, err
	}
	var secret corev1.Secret
	if err := s.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: karpenter.GuestKubeconfigSecret}, &secret); err != nil {
		log.FromContext(ctx).Info("Waiting for the hosted cluster's kubeconfig", "controlPlane", namespace, "secret", karpenter.GuestKubeconfigSecret)
		return nil, cmp.Or(client.IgnoreNotFound(err), errNoKubeconfig)
	}
	wanted.kubeconfig = string(secret.Data[hosted.KubeconfigKey])
	return wanted, nil
}

func (s *supervisor) stockRuns(ctx context.Context, namespace string) (bool, error) {
	var deployment appsv1.Deployment
	var pods corev1.PodList
	err := errors.Join(
		client.IgnoreNotFound(s.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: Name}, &deployment)),
		s.cache.List(ctx, &pods, client.InNamespace(namespace)),
	)
	return karpenter.StockRuns(&deployment, len(pods.Items)), err
}

func (s *supervisor) start(ctx context.Context, wanted assignment) error {
	startMetrics(wanted.namespace)
	logger := s.manager.GetLogger().WithValues("controlPlane", wanted.namespace)
	// The session outlives this pass.
	ctx, cancel := context.WithCancel(log.IntoContext(context.WithoutCancel(ctx), logger))
	mgr, err := s.newSession(ctx, wanted)
	if err != nil {
		cancel()
		return fmt.Errorf("serving namespace %s: %w", wanted.namespace, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		cancel()
		return nil
	}
	session := &running{assignment: wanted, cancel: cancel, done: make(chan struct{})}
	s.sessions[wanted.namespace] = session
	logger.Info("Serving a hosted cluster")
	go func() {
		session.err = mgr.Start(ctx)
		close(session.done)
		s.ended.fire(wanted.namespace)
	}()
	return nil
}

// stop returns once the session writes no more.
func (s *supervisor) stop(session *running) {
	session.cancel()
	<-session.done
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, session.namespace)
}

// stopAllAtEnd keeps the manager from giving up its Lease while a session still runs.
func (s *supervisor) stopAllAtEnd(ctx context.Context) error {
	<-ctx.Done()
	s.mu.Lock()
	s.stopping = true
	sessions := slices.Collect(maps.Values(s.sessions))
	s.mu.Unlock()
	var stopped sync.WaitGroup
	for _, session := range sessions {
		stopped.Go(func() { s.stop(session) })
	}
	stopped.Wait()
	return nil
}

func (s *supervisor) everySession(context.Context) []reconcile.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var requests []reconcile.Request
	for namespace := range s.sessions {
		requests = append(requests, requestFor(namespace))
	}
	return requests
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
