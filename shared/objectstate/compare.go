package objectstate

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Compare reports how the cluster would change if it held exactly this object, or a new one where it has none.
// It is for objects that are written by other means than Apply, and only reads. The kind need not be served yet.
func (a *Applier) Compare(ctx context.Context, desired client.Object, opts ...Option) (Result, error) {
	want, err := a.newTarget(desired, append(opts, DiffOnly()))
	if err != nil {
		return Result{}, err
	}
	if err := want.convert(a.config.Client.Scheme()); err != nil {
		return Result{}, err
	}
	live, err := a.readLive(ctx, want.ref)
	if err != nil && !meta.IsNoMatchError(err) {
		return Result{}, fmt.Errorf("reading %s: %w", want.ref, err)
	}
	result := a.outcome(want, live, want.manifest)
	a.report(ctx, result, want.options)
	return result, nil
}

// outcome says what going from before, which is nil for a new object, to after amounts to.
func (a *Applier) outcome(want *target, before, after *unstructured.Unstructured) Result {
	result := Result{Ref: want.ref, Action: Created}
	switch {
	case before != nil:
		result.Action = Unchanged
		if result.Changes = diff(before, after, want.sensitive); len(result.Changes) > 0 {
			result.Action = Changed
		}
	case a.config.Preview != nil:
		blank := &unstructured.Unstructured{}
		blank.SetGroupVersionKind(want.ref.GroupVersionKind)
		blank.SetNamespace(want.ref.Namespace)
		blank.SetName(want.ref.Name)
		result.Changes = diff(blank, want.manifest, want.sensitive)
	}
	return result
}
