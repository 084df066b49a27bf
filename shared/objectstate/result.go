package objectstate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/shared/brief"
)

// Action is what a call did to an object, or with DiffOnly would do.
type Action string

// The actions, which are also the reasons of their events.
const (
	Created   Action = "Created"
	Changed   Action = "Changed"
	Unchanged Action = "Unchanged"
	Deleted   Action = "Deleted"
)

// Ref names an object.
type Ref struct {
	schema.GroupVersionKind
	Namespace, Name string
}

func refOf(object *unstructured.Unstructured) Ref {
	return Ref{object.GroupVersionKind(), object.GetNamespace(), object.GetName()}
}

func (r Ref) String() string {
	return r.Kind + " " + path.Join(r.Namespace, r.Name)
}

func (r Ref) key() client.ObjectKey {
	return client.ObjectKey{Namespace: r.Namespace, Name: r.Name}
}

// digest is the same for every version of the kind.
func (r Ref) digest() digest {
	sum := sha256.Sum256([]byte(r.Group + "/" + r.Kind + "/" + r.Namespace + "/" + r.Name))
	return digest(sum[:])
}

// Result is the outcome for one object.
type Result struct {
	Ref    Ref
	Action Action
	// Changes is the diff if the action is Changed, with sensitive values masked. With Config.Preview, it also holds a new object's fields.
	Changes Changes
	// Object is what the cluster holds after Apply, in the Go type that was given. Its spec and
	// generation are never older than our last write; its status may lag as the cache does. It is not masked.
	Object client.Object
}

// String is safe to log.
func (r Result) String() string {
	summary := fmt.Sprintf("%s %s", r.Ref, strings.ToLower(string(r.Action)))
	if len(r.Changes) == 0 {
		return summary
	}
	return summary + ": " + r.Changes.String()
}

// MarshalLog keeps Object, which may be a Secret, out of structured logs.
func (r Result) MarshalLog() any {
	return r.String()
}

func (a *Applier) report(ctx context.Context, result Result, opts options) {
	if result.Action != Unchanged && a.config.Preview != nil {
		a.config.Preview(result)
	}
	if result.Action == Unchanged || opts.diffOnly {
		return
	}
	logger := log.FromContext(ctx).WithValues("object", result.Ref.String())
	if len(result.Changes) > 0 {
		logger = logger.WithValues("diff", result.Changes.String())
	}
	logger.Info(string(result.Action) + " object")

	if a.config.Events == nil || opts.eventsOn == nil {
		return
	}
	// The recorder merges events that differ only in their note, so each names its object and version.
	related := &corev1.ObjectReference{
		APIVersion: result.Ref.GroupVersion().String(), Kind: result.Ref.Kind,
		Namespace: result.Ref.Namespace, Name: result.Ref.Name,
	}
	verb := "Delete"
	if result.Object != nil {
		verb, related.ResourceVersion = "Apply", result.Object.GetResourceVersion()
	}
	a.config.Events.Eventf(opts.eventsOn, related, corev1.EventTypeNormal, string(result.Action), verb,
		"%s", brief.Note(result.String()))
}
