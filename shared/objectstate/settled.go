package objectstate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxSettled bounds the memory of settled objects, at a few hundred bytes each.
// Forgetting one costs a read and an apply that changes nothing.
const maxSettled = 1 << 16

type digest [16]byte

func digestOf(values ...any) (digest, error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(values); err != nil {
		return digest{}, err
	}
	return digest(hash.Sum(nil)), nil
}

// settlement records that a request was met, in three ways to tell that it still is, cheapest first.
type settlement struct {
	verbatim, request digest
	// version is the resourceVersion that met it.
	version string
	// content survives status writes.
	content digest
	// ours also survives writes to other managers' fields.
	ours digest
}

func (a *Applier) recall(want *target) (settlement, bool) {
	entry, _ := a.settled.Get(want.ref.digest())
	known, found := entry.(settlement)
	if !found || want.diffOnly {
		return known, false
	}
	if want.manifest == nil {
		return known, known.verbatim == want.verbatim
	}
	return known, known.request == want.request
}

// remember records the stored object, given in both of its forms, as meeting the request.
func (a *Applier) remember(want *target, stored *unstructured.Unstructured, typed client.Object) (err error) {
	known := settlement{verbatim: want.verbatim, request: want.request, version: stored.GetResourceVersion()}
	if known.content, err = contentDigest(typed); err != nil {
		return err
	}
	if known.ours, err = a.oursDigest(want, stored); err != nil {
		return err
	}
	a.settled.Add(want.ref.digest(), known)
	return nil
}

// settledInCache returns the cached object if it is known to meet the request, and else nil.
// The cache only saves requests, so whatever goes wrong here is left to the live read.
func (a *Applier) settledInCache(ctx context.Context, want *target) client.Object {
	known, found := a.recall(want)
	if !found {
		return nil
	}
	cached := blankLike(want.desired)
	if err := a.config.Cache.Get(ctx, want.ref.key(), cached); err != nil {
		return nil
	}
	if cached.GetResourceVersion() == known.version {
		return cached
	}
	if now, err := contentDigest(cached); err == nil && now == known.content {
		known.version = cached.GetResourceVersion()
		a.settled.Add(want.ref.digest(), known)
		return cached
	}
	return nil
}

// settledLive reports whether nobody has touched our fields since the same request was met.
func (a *Applier) settledLive(want *target, live *unstructured.Unstructured) bool {
	known, found := a.recall(want)
	if !found {
		return false
	}
	now, err := a.oursDigest(want, live)
	return err == nil && now == known.ours
}

// contentDigest includes the UID and generation, so that an older cached copy with the same spec does not match.
func contentDigest(object client.Object) (digest, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return digest{}, fmt.Errorf("converting the stored object: %w", err)
	}
	fields = content(fields)
	// Typed objects have these or not, depending on who read them.
	delete(fields, "apiVersion")
	delete(fields, "kind")
	return digestOf(fields, object.GetUID(), object.GetGeneration())
}

// oursDigest covers the set of fields that we own, which shrinks when anyone else changes or removes
// one, and the values where we render any, which another process under our name may have changed.
func (a *Applier) oursDigest(want *target, live *unstructured.Unstructured) (digest, error) {
	var owned []string
	for _, entry := range live.GetManagedFields() {
		if a.isOurs(entry) && entry.FieldsV1 != nil {
			owned = append(owned, entry.FieldsV1.GetRawString())
		}
	}
	return digestOf(owned, project(presenceOnly(live.Object, want.createOnly), want.manifest.Object), live.GetUID())
}

// project returns value with only the map keys that shape has.
func project(value, shape any) any {
	fields, isMap := value.(map[string]any)
	keys, shapeIsMap := shape.(map[string]any)
	if !isMap || !shapeIsMap {
		return value
	}
	kept := make(map[string]any, len(keys))
	for key, childShape := range keys {
		kept[key] = project(fields[key], childShape)
	}
	return kept
}
