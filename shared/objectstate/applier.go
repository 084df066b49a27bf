// Package objectstate makes a cluster hold the objects that an operator rendered, whatever their kind.
//
// It applies them server-side, so fields of other managers stay and a field no longer rendered goes.
// It reports what changed, refuses objects that belong to someone else, prunes those no longer
// wanted, and sends no request for an object that is settled.
package objectstate

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// absentVersion is a resourceVersion that no object has. The server ignores it when an apply
// creates the object, and answers with a conflict if someone else created it first.
const absentVersion = "1"

// conflictRetries outlasts a burst of status writes, such as a rollout's.
var conflictRetries = wait.Backoff{Steps: 10, Duration: 2 * time.Millisecond, Factor: 1.6, Jitter: 0.5}

// Config is what an Applier works with.
type Config struct {
	// FieldManager names the operator in each object's managedFields.
	FieldManager string
	// Client writes, and its scheme names the kinds.
	Client client.Client
	// Cache tells, without a request, that an object is settled, and lists what Prune may delete.
	// It may lag, omit objects that are not ours and drop managedFields. The default is Live.
	Cache client.Reader
	// Live reads from the API server itself. The default is Client, which must then have no cache.
	Live client.Reader
	// Events, if set, gets an event for each change made with EventsOn.
	Events events.EventRecorder
	// Preview, if set, makes every call DiffOnly, and gets each result that is not Unchanged.
	Preview func(Result)
}

// Applier applies and prunes objects as one field manager. It is safe for concurrent use.
type Applier struct {
	config Config
	// settled maps the digest of a Ref to its settlement.
	settled *lru.Cache
}

// New returns an Applier that remembers nothing yet, so it applies each object once.
func New(config Config) *Applier {
	if config.Live == nil {
		config.Live = config.Client
	}
	if config.Cache == nil {
		config.Cache = config.Live
	}
	return &Applier{config: config, settled: lru.New(maxSettled)}
}

// Apply makes the cluster hold desired, which it does not modify.
// If an object of that name belongs to someone else, the error is a *ForeignError.
func (a *Applier) Apply(ctx context.Context, desired client.Object, opts ...Option) (Result, error) {
	want, err := a.newTarget(desired, opts)
	if err != nil {
		return Result{}, err
	}
	cached := a.settledInCache(ctx, want)
	if cached == nil {
		if err := want.convert(a.config.Client.Scheme()); err != nil {
			return Result{}, err
		}
		cached = a.settledInCache(ctx, want)
	}
	if cached != nil {
		return Result{Ref: want.ref, Action: Unchanged, Object: cached}, nil
	}

	// Every write names the version that it was decided on, so a conflict means deciding again.
	var result Result
	err = retry.RetryOnConflict(conflictRetries, func() (err error) {
		result, err = a.applyOnce(ctx, want)
		return err
	})
	if err != nil {
		// The write may have been made all the same, and a stale cache would not show it.
		a.settled.Remove(want.ref.digest())
		return Result{}, fmt.Errorf("applying %s: %w", want.ref, err)
	}
	a.report(ctx, result, want.options)
	return result, nil
}

func (a *Applier) applyOnce(ctx context.Context, want *target) (Result, error) {
	before, err := a.readLive(ctx, want.ref)
	if err != nil {
		return Result{}, err
	}
	after, err := a.converge(ctx, want, before)
	if err != nil {
		return Result{}, err
	}

	result := a.outcome(want, before, after)
	if result.Object, err = want.asDesiredType(after); err != nil {
		return Result{}, err
	}
	if !want.diffOnly {
		return result, a.remember(want, after, result.Object)
	}
	return result, nil
}

// converge makes the writes that live needs, if any, and returns the object after them.
func (a *Applier) converge(ctx context.Context, want *target, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if live == nil {
		body := want.manifest.DeepCopy()
		body.SetResourceVersion(absentVersion)
		created, err := a.send(ctx, want, body)
		if a.config.Preview != nil && apierrors.IsNotFound(err) {
			// Its namespace has yet to be created.
			return want.manifest, nil
		}
		return created, err
	}
	if err := a.checkOurs(live, metav1.GetControllerOfNoCopy(want.manifest), want.options); err != nil {
		return nil, err
	}
	if a.hasInheritance(live, want.options) {
		return a.adopt(ctx, want, live)
	}
	if a.settledLive(want, live) {
		return live, nil
	}
	return a.update(ctx, want, live)
}

// update applies the manifest to exactly this version of the object.
func (a *Applier) update(ctx context.Context, want *target, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	body := want.manifest.DeepCopy()
	body.SetResourceVersion(live.GetResourceVersion())
	body.SetUID(live.GetUID())
	if err := a.keepCreateOnly(body, live, want.createOnly); err != nil {
		return nil, err
	}
	return a.send(ctx, want, body)
}

func (a *Applier) send(ctx context.Context, want *target, body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	opts := []client.ApplyOption{client.FieldOwner(a.config.FieldManager), client.ForceOwnership}
	if want.diffOnly {
		opts = append(opts, client.DryRunAll)
	}
	return body, a.config.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(body), opts...)
}

// readLive returns nil if there is no such object. It reads untyped, so that the diff
// also sees fields that are newer than our Go types.
func (a *Applier) readLive(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(ref.GroupVersionKind)
	err := a.config.Live.Get(ctx, ref.key(), live)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return live, nil
}
