package operator

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator/optional"
)

// keepServiceMonitor has Prometheus scrape the operator's Service wherever ServiceMonitors are served.
// A bundle cannot hold the monitor, because OLM fails an install on a kind that the cluster lacks.
func keepServiceMonitor(mgr manager.Manager, service client.ObjectKey) error {
	if err := monitoring.AddToScheme(mgr.GetScheme()); err != nil {
		return err
	}
	monitors, err := optional.New(mgr, &monitoring.ServiceMonitor{}, optional.Config{Resource: "servicemonitors", Cache: cache.ByObject{
		Namespaces: map[string]cache.Config{service.Namespace: {FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, service.Name)}},
	}})
	if err != nil {
		return err
	}
	request := reconcile.Request{NamespacedName: service}
	atStart := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		queue.Add(request)
		return nil
	})
	applier := objectstate.New(objectstate.Config{FieldManager: "nodeworks-monitoring", Client: mgr.GetClient(), Live: mgr.GetAPIReader()})
	// A replica that waits for a stock component's Lease must be scraped too.
	unelected := controllerOptions(1)
	unelected.NeedLeaderElection = new(false)
	return NewController(mgr, "service_monitor", 1).WithOptions(unelected).
		WatchesRawSource(atStart).
		WatchesRawSource(monitors.Source(&handler.EnqueueRequestForObject{}, func(context.Context) []reconcile.Request { return []reconcile.Request{request} })).
		Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			if !monitors.Present(ctx) {
				return reconcile.Result{}, nil
			}
			monitor, err := serviceMonitor(ctx, mgr, service)
			if err == nil {
				_, err = applier.Apply(ctx, monitor)
			}
			return reconcile.Result{}, err
		}))
}

func serviceMonitor(ctx context.Context, mgr manager.Manager, key client.ObjectKey) (*monitoring.ServiceMonitor, error) {
	var service corev1.Service
	if err := mgr.GetAPIReader().Get(ctx, key, &service); err != nil {
		return nil, fmt.Errorf("reading the Service of --service-monitor: %w", err)
	}
	// OpenShift's service CA signs the certificate. Elsewhere it is self-signed.
	trust := monitoring.TLSConfig{CAFile: "/etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt", ServerName: key.Name + "." + key.Namespace + ".svc"}
	if _, err := mgr.GetRESTMapper().RESTMapping(schema.GroupKind{Group: "operator.openshift.io", Kind: "ServiceCA"}); meta.IsNoMatchError(err) {
		trust = monitoring.TLSConfig{InsecureSkipVerify: true}
	} else if err != nil {
		return nil, fmt.Errorf("looking for OpenShift's service CA: %w", err)
	}
	return &monitoring.ServiceMonitor{
		Namespace: key.Namespace, Name: key.Name,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Service", Name: service.Name, UID: service.UID, Controller: new(true)}},
		Spec: monitoring.ServiceMonitorSpec{
			Selector: metav1.LabelSelector{MatchLabels: service.Spec.Selector},
			Endpoints: []monitoring.Endpoint{{
				Port: "metrics", Scheme: "https", Path: "/metrics", TLSConfig: trust, BearerTokenFile: "/var/run/secrets/kubernetes.io/serviceaccount/token",
			}},
		},
	}, nil
}
