package handover

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// editing returns a step that is done once edit changes nothing in the object, or the object is absent.
// It writes only if nobody else has since it read, so it never loses another's entry in a list.
func editing[T client.Object](c *cluster, summary string, like T, edit func(T) error) step {
	// preview returns a nil patch if there is nothing to do.
	preview := func(ctx context.Context) (client.Object, client.Patch, error) {
		before, err := read(ctx, c, like)
		if err != nil || isNil(before) {
			return nil, nil, err
		}
		after, _ := before.DeepCopyObject().(T)
		if err := edit(after); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", c.describe(like), err)
		}
		if equality.Semantic.DeepEqual(before, after) {
			return nil, nil, nil
		}
		if _, builtIn := client.Object(before).(*appsv1.Deployment); builtIn {
			// This leaves the other containers alone, with any field that is newer than our types.
			return after, client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{}), nil
		}
		return after, objectstate.LockedPatch(before), nil
	}
	return step{
		summary: summary,
		check: func(ctx context.Context) error {
			_, patch, err := preview(ctx)
			if patch != nil {
				return pendingf("%s does not have the change", c.describe(like))
			}
			return err
		},
		change: func(ctx context.Context) error {
			return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
				edited, patch, err := preview(ctx)
				if patch == nil {
					return err
				}
				if err := c.Patch(ctx, edited, patch); err != nil {
					return fmt.Errorf("changing %s: %w", c.describe(like), err)
				}
				return nil
			})
		},
	}
}

// creating returns a step that is done once an object of that name exists.
func (c *cluster) creating(summary string, object client.Object) step {
	return step{
		summary: summary,
		check: func(ctx context.Context) error {
			found, err := read(ctx, c, object)
			if err == nil && found == nil {
				return pendingf("there is no %s", c.describe(object))
			}
			return err
		},
		change: func(ctx context.Context) error {
			if err := c.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("creating %s: %w", c.describe(object), err)
			}
			return nil
		},
	}
}

// deleting returns a step that is done once an object that was read is gone. A later one of that name is spared.
func (c *cluster) deleting(object client.Object) step {
	return step{
		summary: "Delete " + c.describe(object),
		check: func(ctx context.Context) error {
			found, err := read(ctx, c, object)
			if found != nil && found.GetUID() == object.GetUID() {
				return pendingf("%s is still there", c.describe(object))
			}
			return err
		},
		change: func(ctx context.Context) error { return c.remove(ctx, object) },
	}
}

func (c *cluster) remove(ctx context.Context, object client.Object) error {
	err := c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting %s: %w", c.describe(object), err)
	}
	return nil
}
