package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/operator/byname"
	"github.com/nodeworks-operators/nodeworks/shared/salvage/salvagecache"
)

const (
	// cacheSyncTimeout is long because a hosted cluster may be down for long, and its watches keep trying.
	cacheSyncTimeout = 24 * time.Hour
	// passTimeout frees a worker from a request that is never answered.
	passTimeout = 2 * time.Minute
	// conflictDelay is usually cut short by the event for the object's newer version.
	conflictDelay = time.Second
)

// session is what the controllers of one hosted cluster share.
type session struct {
	assignment
	options Options

	// management is limited to the HCP's namespace, and runs the controllers.
	management  manager.Manager
	cache       client.Reader
	deployments *byname.Cache
	applier     *objectstate.Applier

	guest        cluster.Cluster
	guestLive    client.Reader
	guestApplier *objectstate.Applier
	// events go to the hosted cluster: HyperShift's Role allows none beside the HCP.
	events events.EventRecorder

	registry *release.Registry
	// subnetsMu keeps a list of subnets from overwriting a newer one.
	subnetsMu sync.Mutex
}

// newSession returns a manager that serves one hosted cluster until ctx ends.
func (s *supervisor) newSession(ctx context.Context, wanted assignment) (manager.Manager, error) {
	session := &session{assignment: wanted, options: s.options, registry: s.registry}
	if err := session.connectManagement(ctx, s.manager); err != nil {
		return nil, err
	}
	if err := session.connectGuest(ctx); err != nil {
		return nil, err
	}
	return session.management, errors.Join(
		session.setUpInstall(), session.setUpComponent(ctx), session.setUpClasses(ctx), session.setUpSubnets(),
		session.setUpApproval(ctx), session.setUpCounts(), session.setUpTeardown(),
	)
}

func (s *session) connectManagement(ctx context.Context, parent manager.Manager) (err error) {
	ours := cache.ByObject{Field: operator.Named(component.Name)}
	s.management, err = manager.New(parent.GetConfig(), manager.Options{
		Scheme:         parent.GetScheme(),
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return parent.GetRESTMapper(), nil },
		Logger:         log.FromContext(ctx),
		BaseContext:    func() context.Context { return context.WithoutCancel(ctx) },
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Controller:     config.Controller{CacheSyncTimeout: cacheSyncTimeout, ReconciliationTimeout: passTimeout},
		Client:         client.Options{FieldOwner: Name},
		NewCache:       salvagecache.New,
		Cache: cache.Options{
			DefaultNamespaces: operator.InNamespace(s.namespace), DefaultTransform: hosted.Trim, ReaderFailOnMissingInformer: true,
			ByObject: map[client.Object]cache.ByObject{
				&corev1.ServiceAccount{}: ours, &rbacv1.Role{}: ours, &rbacv1.RoleBinding{}: ours, &hyperv1.ControlPlaneComponent{}: ours,
			},
		},
	})
	if err != nil {
		return err
	}
	s.deployments, err = byname.New(s.management, &appsv1.Deployment{}, byname.Config{Namespace: s.namespace, Names: []string{component.Name, component.ControlPlaneOperator}})
	if err != nil {
		return err
	}
	s.cache = s.deployments.Over(s.management.GetCache())
	s.applier = objectstate.New(objectstate.Config{FieldManager: Name, Client: s.management.GetClient(), Cache: s.cache, Live: s.management.GetAPIReader()})
	return nil
}

func (s *session) connectGuest(ctx context.Context) (err error) {
	config := s.options.Guest
	if config == nil {
		if config, err = guestConfig(s.kubeconfig, s.namespace); err != nil {
			return fmt.Errorf("key %s of Secret %s: %w", hosted.KubeconfigKey, karpenter.GuestKubeconfigSecret, err)
		}
	}
	s.guest, err = cluster.New(config, func(options *cluster.Options) {
		options.Scheme, options.MapperProvider, options.Logger = s.management.GetScheme(), guestMapper, log.FromContext(ctx)
		options.NewCache = salvagecache.New
		options.Cache, options.Client.FieldOwner = cache.Options{DefaultTransform: trimGuestObject, ReaderFailOnMissingInformer: true}, Name
	})
	if err != nil {
		return fmt.Errorf("connecting to the hosted cluster: %w", err)
	}
	s.events, s.guestLive = s.guest.GetEventRecorder(Name), salvagecache.Live(s.guest.GetAPIReader(), s.guest.GetScheme())
	s.guestApplier = objectstate.New(objectstate.Config{
		FieldManager: Name, Client: s.guest.GetClient(), Cache: s.guest.GetCache(), Live: s.guest.GetAPIReader(), Events: s.events,
	})
	return s.management.Add(s.guest)
}

// fromHyperShift makes an object that HyperShift's operator wrote ours, down to the fields that we leave out.
func fromHyperShift(more ...objectstate.Option) []objectstate.Option {
	return append(more, objectstate.Adopt(Name), objectstate.ClaimUnowned())
}

// newController begins a controller of the session.
func (s *session) newController(name string, workers int) *builder.Builder {
	return operator.NewController(s.management, name, workers)
}

// withPlane runs a pass with the HCP. Without one that asks for Karpenter there is none: the session is about to be stopped.
func (s *session) withPlane(pass func(ctx context.Context, plane *hosted.Plane, name string) (recheckIn time.Duration, err error)) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		plane, err := hosted.ReadPlane(ctx, s.cache, s.namespace)
		if errors.Is(err, hcp.ErrHCPNotFound) || err == nil && !karpenter.EnabledOn(plane.HostedControlPlane) {
			return reconcile.Result{}, nil
		} else if err != nil {
			return reconcile.Result{}, err
		}
		recheckIn, err := pass(ctx, plane, request.Name)
		switch {
		case errors.Is(ctx.Err(), context.Canceled):
			return reconcile.Result{}, nil // the session is over
		case apierrors.IsConflict(err):
			// A write was decided on an old version of an object, which is no fault.
			return reconcile.Result{RequeueAfter: conflictDelay}, nil
		case err != nil:
			return reconcile.Result{}, err
		}
		return reconcile.Result{RequeueAfter: recheckIn}, nil
	}
}
