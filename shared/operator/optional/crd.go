package optional

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// servedField is all that is cached of a CRD, apart from its identity. A schema can take megabytes.
const servedField = "served"

func newCRD() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}}
}

// watchCRD says whether the kind is served, and again whenever that changes or the CRD is replaced, until ctx ends.
func (k *Kind) watchCRD(ctx context.Context, report func(served bool)) error {
	crds, err := cache.New(k.mgr.GetConfig(), cache.Options{
		HTTPClient: k.mgr.GetHTTPClient(), Scheme: k.mgr.GetScheme(), Mapper: k.mgr.GetRESTMapper(),
		DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", k.crdName()),
		DefaultTransform:     k.summarize,
	})
	if err != nil {
		return fmt.Errorf("watching CRD %s: %w", k.crdName(), err)
	}
	changed := make(chan struct{}, 1)
	notify := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	informer, err := crds.GetInformer(ctx, newCRD())
	if err == nil {
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: notify, UpdateFunc: func(_, crd any) { notify(crd) }, DeleteFunc: notify,
		})
	}
	if err != nil {
		return fmt.Errorf("watching CRD %s: %w", k.crdName(), err)
	}

	return run(ctx, crds, func() {
		last := k.servingCRD(ctx, crds)
		report(last != "")
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
			if now := k.servingCRD(ctx, crds); now != last {
				last = now
				report(now != "")
			}
		}
	})
}

// servingCRD returns the UID of the CRD if it serves our version, and else nothing.
func (k *Kind) servingCRD(ctx context.Context, crds client.Reader) types.UID {
	crd := newCRD()
	if err := crds.Get(ctx, client.ObjectKey{Name: k.crdName()}, crd); err != nil || crd.Object[servedField] != true {
		return ""
	}
	return crd.GetUID()
}

func (k *Kind) summarize(item any) (any, error) {
	crd, ok := item.(*unstructured.Unstructured)
	if !ok || crd.Object[servedField] != nil {
		return item, nil
	}
	summary := newCRD()
	summary.SetName(crd.GetName())
	summary.SetUID(crd.GetUID())
	summary.SetResourceVersion(crd.GetResourceVersion())
	// The server refuses to create objects of a CRD that is being deleted, but they may still have
	// finalizers to remove, so it counts as served until it is gone.
	summary.Object[servedField] = hasItem(crd, "status", "conditions", func(condition map[string]any) bool {
		return condition["type"] == "Established" && condition["status"] == string(metav1.ConditionTrue)
	}) && hasItem(crd, "spec", "versions", func(version map[string]any) bool {
		return version["name"] == k.kind.Version && version["served"] == true
	})
	return summary, nil
}

func hasItem(crd *unstructured.Unstructured, section, list string, matches func(map[string]any) bool) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(crd.Object, section, list)
	items, _ := value.([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		entry, _ := item.(map[string]any)
		return matches(entry)
	})
}
