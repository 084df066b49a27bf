package objectstate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Scope is where Prune looks. It needs an Owner, Labels or both.
type Scope struct {
	// Kinds holds an empty object of each kind. A kind that the cluster does not serve is skipped.
	Kinds []client.Object
	// Namespace limits the search. Empty means all; cluster-scoped kinds need it empty.
	Namespace string
	// Labels limits the search to objects that have all of them.
	Labels map[string]string
	// Owner limits the search to objects that it controls, or with TakeFrom and Labels could take.
	// Without an Owner, an object that has a controller is deleted only if TakeFrom names its kind.
	Owner client.Object
}

// Prune deletes the objects in scope that are ours and not in keep, and returns those it deleted.
// It goes on after an error. When there is nothing to delete it reads only the cache.
func (a *Applier) Prune(ctx context.Context, scope Scope, keep []client.Object, opts ...Option) ([]Result, error) {
	if scope.Owner == nil && len(scope.Labels) == 0 {
		return nil, errors.New("pruning needs an owner or labels to tell which objects it covers")
	}
	job := removal{options: a.newOptions(opts), labels: labels.SelectorFromSet(scope.Labels)}
	if scope.Owner != nil {
		kind, err := a.config.Client.GroupVersionKindFor(scope.Owner)
		if err != nil {
			return nil, fmt.Errorf("finding the kind of owner %q: %w", scope.Owner.GetName(), err)
		}
		job.owner = metav1.NewControllerRef(scope.Owner, kind)
	}
	wanted := sets.New[digest]()
	for _, object := range keep {
		ref, err := a.refFor(object)
		if err != nil {
			return nil, err
		}
		wanted.Insert(ref.digest())
		// The server drops a namespace given to a cluster-scoped object, which must still be kept.
		ref.Namespace = ""
		wanted.Insert(ref.digest())
	}

	var results []Result
	var errs []error
	for _, kind := range scope.Kinds {
		found, err := a.listCandidates(ctx, kind, scope.Namespace, job)
		errs = append(errs, err)
		for _, ref := range found {
			if wanted.Has(ref.digest()) {
				continue
			}
			result, err := a.remove(ctx, ref, job)
			if result.Action == Deleted {
				results = append(results, result)
			} else if !IsForeign(err) {
				errs = append(errs, err)
			}
		}
	}
	return results, errors.Join(errs...)
}

// Delete removes the object that Apply would have written. The action is Unchanged if the cache has
// none or it is already being deleted. If it belongs to someone else, the error is a *ForeignError.
func (a *Applier) Delete(ctx context.Context, desired client.Object, opts ...Option) (Result, error) {
	ref, err := a.refFor(desired)
	if err != nil {
		return Result{}, err
	}
	cached := blankLike(desired)
	err = a.config.Cache.Get(ctx, ref.key(), cached)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || cached.GetDeletionTimestamp() != nil {
		return Result{Ref: ref, Action: Unchanged}, nil
	}
	if err != nil {
		return Result{}, fmt.Errorf("reading %s: %w", ref, err)
	}
	return a.remove(ctx, ref, removal{options: a.newOptions(opts), owner: metav1.GetControllerOf(desired), labels: labels.Everything(), byName: true})
}

// removal says which objects one call may delete.
type removal struct {
	options
	owner  *metav1.OwnerReference
	labels labels.Selector
	// byName is set when the caller named the object.
	byName bool
}

// covers reports whether the object is in scope. Whether it is ours is a further question.
func (r removal) covers(object metav1.Object) bool {
	if object.GetDeletionTimestamp() != nil || !r.labels.Matches(labels.Set(object.GetLabels())) {
		return false
	}
	if r.owner == nil || r.byName {
		return true
	}
	controller := metav1.GetControllerOfNoCopy(object)
	if controller == nil {
		return false
	}
	return controller.UID == r.owner.UID || !r.labels.Empty() && slices.Contains(r.takeFrom, kindOf(controller))
}

func (a *Applier) remove(ctx context.Context, ref Ref, job removal) (Result, error) {
	result := Result{Ref: ref, Action: Unchanged}
	err := retry.RetryOnConflict(conflictRetries, func() error {
		// The cache may be older than a change of owner or labels.
		live, err := a.readLive(ctx, ref)
		if err != nil || live == nil || !job.covers(live) {
			return err
		}
		if err := a.checkOurs(live, job.owner, job.options); err != nil {
			return err
		}
		if !job.diffOnly {
			unchanged := client.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())}
			if err := a.config.Client.Delete(ctx, live, unchanged, client.PropagationPolicy(metav1.DeletePropagationBackground)); err != nil {
				return client.IgnoreNotFound(err)
			}
			a.settled.Remove(ref.digest())
		}
		result.Action = Deleted
		return nil
	})
	if err != nil {
		return Result{}, fmt.Errorf("deleting %s: %w", ref, err)
	}
	a.report(ctx, result, job.options)
	return result, nil
}

// listCandidates returns the cached objects of one kind that the job covers, in a stable order.
func (a *Applier) listCandidates(ctx context.Context, example client.Object, namespace string, job removal) ([]Ref, error) {
	kind, err := a.config.Client.GroupVersionKindFor(example)
	if err != nil {
		return nil, fmt.Errorf("finding a kind to prune: %w", err)
	}
	list, err := a.newList(example, kind)
	if err == nil {
		err = a.config.Cache.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: job.labels}, client.UnsafeDisableDeepCopy)
	}
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing each %s to prune: %w", kind.Kind, err)
	}
	var found []Ref
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(metav1.Object); ok && job.covers(object) {
			found = append(found, Ref{kind, object.GetNamespace(), object.GetName()})
		}
		return nil
	})
	slices.SortFunc(found, func(a, b Ref) int { return strings.Compare(a.String(), b.String()) })
	return found, err
}

// newList returns a list that is typed, untyped or metadata-only as the example is, so that it uses the same informer.
func (a *Applier) newList(example client.Object, kind schema.GroupVersionKind) (client.ObjectList, error) {
	listKind := kind.GroupVersion().WithKind(kind.Kind + "List")
	var list client.ObjectList
	switch example.(type) {
	case *unstructured.Unstructured:
		list = &unstructured.UnstructuredList{}
	case *metav1.PartialObjectMetadata:
		list = &metav1.PartialObjectMetadataList{}
	default:
		object, err := a.config.Client.Scheme().New(listKind)
		if err != nil {
			return nil, err
		}
		list = object.(client.ObjectList)
	}
	list.GetObjectKind().SetGroupVersionKind(listKind)
	return list, nil
}

func (a *Applier) refFor(object client.Object) (Ref, error) {
	kind, err := a.config.Client.GroupVersionKindFor(object)
	if err != nil {
		return Ref{}, fmt.Errorf("finding the kind of %q: %w", object.GetName(), err)
	}
	return Ref{kind, object.GetNamespace(), object.GetName()}, nil
}
