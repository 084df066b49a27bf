// Package controller runs Karpenter for hosted clusters. A supervisor starts a session for each cluster that
// is to be served, with caches and controllers of its own, so that one cluster's trouble delays no other.
package controller

import (
	"context"
	"errors"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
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
	mgr, err := operator.NewManager(connection, flags, operator.Options{LeaseName: Name, Scheme: hosted.NewScheme(), Cache: supervisorCache(options)})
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
		settings.DefaultNamespaces = map[string]cache.Config{options.Namespace: {}}
		return settings
	}
	podLabels, podFields := karpenter.StockPods()
	settings.ByObject = map[client.Object]cache.ByObject{
		&appsv1.Deployment{}: {Field: named(Name)},
		&corev1.Secret{}:     {Field: named(karpenter.GuestKubeconfigSecret)},
		&corev1.Pod{}:        {Label: podLabels, Field: podFields},
	}
	return settings
}

func named(name string) fields.Selector {
	return fields.OneTermEqualSelector(metav1.ObjectNameField, name)
}

// trimForSupervisor keeps what tells whether a cluster is to be served, and how to reach it.
func trimForSupervisor(item any) (any, error) {
	switch object := item.(type) {
	case *hyperv1.HostedControlPlane:
		trimmed := &hyperv1.HostedControlPlane{ObjectMeta: hosted.Identity(object.ObjectMeta), Spec: hyperv1.HostedControlPlaneSpec{
			InfraID: object.Spec.InfraID, AutoNode: object.Spec.AutoNode,
		}}
		trimmed.Annotations = map[string]string{
			hcp.DebugDeploymentsAnnotation: object.Annotations[hcp.DebugDeploymentsAnnotation],
			hcp.HostedClusterAnnotation:    object.Annotations[hcp.HostedClusterAnnotation],
		}
		if aws := object.Spec.Platform.AWS; aws != nil {
			trimmed.Spec.Platform.AWS = &hyperv1.AWSPlatformSpec{Region: aws.Region}
		}
		return trimmed, nil
	case *appsv1.Deployment:
		return &appsv1.Deployment{
			ObjectMeta: hosted.Identity(object.ObjectMeta),
			Spec:       appsv1.DeploymentSpec{Replicas: object.Spec.Replicas},
			Status:     appsv1.DeploymentStatus{Replicas: object.Status.Replicas},
		}, nil
	case *corev1.Pod:
		return &corev1.Pod{ObjectMeta: hosted.Identity(object.ObjectMeta)}, nil
	case *corev1.Secret:
		object.ObjectMeta = hosted.Identity(object.ObjectMeta)
	}
	return item, nil
}

var itsNamespace = handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
	return []reconcile.Request{requestFor(object.GetNamespace())}
})

func requestFor(name string) reconcile.Request {
	return reconcile.Request{Name: name}
}
