package operand

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/shared/brief"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// FieldManager names this operator in managedFields and events.
const FieldManager = presence.FieldManager

// Writer changes the cluster.
type Writer struct {
	Client  client.Client
	Objects *objectstate.Applier
	Events  events.EventRecorder
}

// Options returns the options of every write for owner, followed by more.
func Options(owner client.Object, more ...objectstate.Option) []objectstate.Option {
	return append([]objectstate.Option{objectstate.EventsOn(owner), objectstate.Adopt(presence.StockFieldManager)}, more...)
}

// ApplyAll applies objects in order, and stops at the first that fails, since later ones depend on it.
func (w Writer) ApplyAll(ctx context.Context, owner client.Object, objects []client.Object) error {
	for _, object := range objects {
		if _, err := w.Objects.Apply(ctx, object, Options(owner)...); err != nil {
			return err
		}
	}
	return nil
}

// WriteStatus stores the status of after if it differs from that of before. Nothing else may differ.
func (w Writer) WriteStatus(ctx context.Context, before, after client.Object) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	patch := objectstate.LockedPatch(before)
	err := w.Client.Status().Patch(ctx, after, patch, client.FieldOwner(FieldManager))
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("writing the status of %s: %w", after.GetName(), err)
	}
	return nil
}

// Announce records an event when a resource becomes available, or degraded for a new cause.
func (w Writer) Announce(object client.Object, before, after []metav1.Condition) {
	for kind, severity := range map[string]string{numav1.ConditionAvailable: corev1.EventTypeNormal, numav1.ConditionDegraded: corev1.EventTypeWarning} {
		was, is := meta.FindStatusCondition(before, kind), meta.FindStatusCondition(after, kind)
		if is.Status == metav1.ConditionTrue && (was == nil || was.Status != is.Status || was.Message != is.Message) {
			w.Events.Eventf(object, nil, severity, is.Reason, "Reconcile", "%s", brief.Note(cmp.Or(is.Message, kind)))
		}
	}
}
