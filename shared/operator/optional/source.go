package optional

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Source returns the events of the kind's objects whenever it is present, for a controller's WatchesRawSource.
// onChange, which may be nil, says what to reconcile when the CRD has come or gone.
func (k *Kind) Source(events handler.EventHandler, onChange func(context.Context) []reconcile.Request, predicates ...predicate.Predicate) source.SyncingSource {
	return &kindSource{optional: k, events: events, onChange: onChange, predicates: predicates, following: make(chan struct{})}
}

type kindSource struct {
	optional   *Kind
	events     handler.EventHandler
	onChange   func(context.Context) []reconcile.Request
	predicates []predicate.Predicate
	// following is closed once no later change can be missed.
	following chan struct{}
}

func (s *kindSource) Start(ctx context.Context, requests queue) error {
	go func() {
		now, err := s.optional.current(ctx)
		close(s.following)
		for err == nil {
			s.follow(ctx, now, requests)
			if now, err = s.optional.current(ctx); err != nil || ctx.Err() != nil {
				return
			}
			if s.onChange != nil {
				for _, request := range s.onChange(ctx) {
					requests.Add(request)
				}
			}
		}
	}()
	return nil
}

// follow passes on the events of one period, and returns when that ends.
func (s *kindSource) follow(ctx context.Context, now *period, requests queue) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if now.objects != nil {
		informer, err := now.objects.GetInformer(ctx, s.optional.example)
		if err == nil {
			err = (&source.Informer{Informer: informer, Handler: s.events, Predicates: s.predicates}).Start(ctx, requests)
		}
		if err != nil {
			// The cache has stopped, so this period is about to end.
			log.FromContext(ctx).V(1).Info("Not watching an optional kind", "crd", s.optional.crdName(), "err", err)
		}
	}
	select {
	case <-now.ended:
	case <-ctx.Done():
	}
}

func (s *kindSource) WaitForSync(ctx context.Context) error {
	if _, err := s.optional.current(ctx); err != nil {
		return err
	}
	<-s.following
	return nil
}

func (s *kindSource) String() string {
	return "optional CRD " + s.optional.crdName()
}
