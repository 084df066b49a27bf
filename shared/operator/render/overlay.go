package render

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FutureUID stands for the UID of an object that does not exist yet, since an owner reference needs one.
const FutureUID types.UID = "00000000-0000-0000-0000-000000000000"

// overlay reads a live cluster as it would be with the files applied. A kind that it does not serve has only the files' objects.
type overlay struct {
	files     *Cluster
	ownGroups []string
	// live makes every write a dry run.
	live client.Client
	// known holds what applied has returned, by the object of the files.
	known map[*unstructured.Unstructured]stored
}

func (o overlay) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	kind, err := o.live.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	entry, inFiles := o.files.objects[kind.GroupKind()][key]
	if !inFiles {
		if err = o.live.Get(ctx, key, into, opts...); meta.IsNoMatchError(err) {
			return Missing(describe(kind.Kind, key))
		}
		return err
	}
	if entry, err = o.applied(ctx, kind, entry); err != nil {
		return err
	}
	return entry.decodeAs(kind, into)
}

func (o overlay) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	kind, err := o.live.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	entries := o.files.objects[kind.GroupKind()]
	if len(entries) == 0 {
		return ignoreUnserved(o.live.List(ctx, list, opts...))
	}
	var live unstructured.UnstructuredList
	live.SetGroupVersionKind(kind)
	if err := ignoreUnserved(o.live.List(ctx, &live, opts...)); err != nil {
		return err
	}
	both := newCluster(o.files.scheme)
	for i := range live.Items {
		both.put(stored{object: &live.Items[i], source: "the cluster"})
	}
	for _, entry := range entries {
		if entry, err = o.applied(ctx, kind, entry); err != nil {
			return err
		}
		both.put(entry)
	}
	return both.List(ctx, list, opts...)
}

// applied returns an object of the files as the cluster would hold it.
func (o overlay) applied(ctx context.Context, kind schema.GroupVersionKind, entry stored) (result stored, err error) {
	result, found := o.known[entry.object]
	if found {
		return result, nil
	}
	// A running operator may write the status between the read and the dry run.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		result, err = o.apply(ctx, kind, entry)
		return err
	})
	if err == nil {
		o.known[entry.object] = result
	}
	return result, err
}

// apply passes the operator's own kinds through the server, for its defaults and validation.
func (o overlay) apply(ctx context.Context, kind schema.GroupVersionKind, entry stored) (stored, error) {
	key, own := client.ObjectKeyFromObject(entry.object), slices.Contains(o.ownGroups, kind.Group)
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	err := o.live.Get(ctx, key, object)
	switch {
	case err == nil:
		if layOver(object, entry.object); own {
			err = o.live.Update(ctx, object)
		}
	case ignoreUnserved(client.IgnoreNotFound(err)) == nil:
		object, err = entry.object.DeepCopy(), nil
		if object.SetResourceVersion(""); own {
			err = ignoreUnserved(o.live.Create(ctx, object))
		}
		object.SetUID(FutureUID)
		object.SetCreationTimestamp(metav1.Now())
	}
	if err != nil {
		return stored{}, fmt.Errorf("%s: %s: %w", entry.source, describe(kind.Kind, key), err)
	}
	return stored{object: object, source: entry.source}, nil
}

// layOver gives live the file's sections, such as spec and data, whole. Its identity and status stay,
// and so do labels and annotations, unless kubectl applied one that the file no longer has.
func layOver(live, file *unstructured.Unstructured) {
	for section, content := range file.DeepCopy().Object {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, section) {
			live.Object[section] = content
		}
	}
	var last metav1.PartialObjectMetadata
	// Without a readable record, kubectl has applied nothing.
	_ = json.Unmarshal([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &last)
	merge := func(present, applied, given map[string]string) map[string]string {
		maps.DeleteFunc(present, func(key, _ string) bool { return labels.Set(applied).Has(key) })
		return labels.Merge(present, given)
	}
	live.SetLabels(merge(live.GetLabels(), last.Labels, file.GetLabels()))
	live.SetAnnotations(merge(live.GetAnnotations(), last.Annotations, file.GetAnnotations()))
}

func ignoreUnserved(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return err
}
