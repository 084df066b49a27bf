// Package controller runs Karpenter for hosted clusters. A supervisor starts a session for each cluster that
// is to be served, with caches and controllers of its own, so that one cluster's trouble delays no other.
package controller

import (
	"errors"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/operator/optional"
)

// Name is the operator's name.
const Name = karpenter.OperatorName

// Options are the operator's own settings.
type Options struct {
	// Namespace and Guest are those of the one hosted cluster to serve. Without them the operator
	// serves each cluster that is handed to it.
	Namespace string
	Guest     *rest.Config
	// IgnitionEndpoint is for that one cluster. Empty means its HostedCluster's.
	IgnitionEndpoint string

	Component component.Settings
	// HyperShiftOperatorImage is the last resort for the image of a node's API proxy.
	HyperShiftOperatorImage string
	Mirrors                 []release.Mirror
	// UpdateService is empty for each cluster's own, or else Red Hat's.
	UpdateService string
	// AWS adds to what the SDK takes from the environment.
	AWS []func(*awsconfig.LoadOptions) error
}

func (o Options) servesOne() bool { return o.Namespace != "" }

// NewManager returns a manager that runs the supervisor.
func NewManager(connection operator.Connection, flags *operator.Flags, options Options) (manager.Manager, error) {
	mgr, err := operator.NewManager(connection, flags, operator.Options{LeaseName: Name, Scheme: operator.NewScheme(hosted.Kinds...), Cache: supervisorCache(options)})
	if err != nil {
		return nil, err
	}
	s := newSupervisor(mgr, options)
	watches := operator.NewController(mgr, "supervisor", 4).WatchesRawSource(s.ended.source())
	if options.servesOne() {
		// HyperShift's Role does not let us watch for the CRD, but then HyperShift is there.
		watches.Watches(&hyperv1.HostedControlPlane{}, itsNamespace)
	} else {
		planes, err := optional.New(mgr, &hyperv1.HostedControlPlane{}, optional.Config{Resource: "hostedcontrolplanes", Cache: cache.ByObject{Transform: trimForSupervisor}})
		if err != nil {
			return nil, err
		}
		s.cache = planes.Over(s.cache)
		watches.WatchesRawSource(planes.Source(itsNamespace, s.everySession)).
			Watches(&appsv1.Deployment{}, itsNamespace).Watches(&corev1.Pod{}, itsNamespace).Watches(&corev1.Secret{}, itsNamespace)
	}
	return mgr, errors.Join(mgr.Add(manager.RunnableFunc(s.stopAllAtEnd)), watches.Complete(s))
}

func supervisorCache(options Options) cache.Options {
	// A read that no watch covers must fail, not start to cache every object of its kind.
	settings := cache.Options{DefaultTransform: trimForSupervisor, ReaderFailOnMissingInformer: true}
	if options.servesOne() {
		settings.DefaultNamespaces = operator.InNamespace(options.Namespace)
		return settings
	}
	podLabels, podFields := karpenter.StockPods()
	settings.ByObject = map[client.Object]cache.ByObject{
		&appsv1.Deployment{}: {Field: operator.Named(Name)},
		&corev1.Secret{}:     {Field: operator.Named(karpenter.GuestKubeconfigSecret)},
		&corev1.Pod{}:        {Label: podLabels, Field: podFields},
	}
	return settings
}
