package objectstate_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// BenchmarkSettled times one pass over a Deployment that needs no change, beside the two usual ways to make one.
func BenchmarkSettled(b *testing.B) {
	f := newFixture(b)
	cached, err := client.New(cluster.Config, client.Options{Cache: &client.CacheOptions{Reader: f.config.Cache}})
	f.Expect(err).NotTo(HaveOccurred())
	for _, variables := range []int{10, 1000} {
		desired := f.deployment(fmt.Sprint("app-", variables))
		for i := range variables {
			container := &desired.Spec.Template.Spec.Containers[0]
			container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("NAME_", i), Value: fmt.Sprint("value-", i)})
		}
		defaulted := f.apply(desired).Object.(*appsv1.Deployment)
		f.awaitCache(desired)
		for _, way := range []struct {
			name string
			pass func() error
		}{
			{"objectstate", func() error {
				_, err := f.Apply(f.ctx, desired)
				return err
			}},
			{"server-side-apply", func() error {
				manifest, err := objectstate.Manifest(cluster.Client.Scheme(), desired)
				if err != nil {
					return err
				}
				return cluster.Client.Apply(f.ctx, client.ApplyConfigurationFromUnstructured(manifest), client.FieldOwner(manager))
			}},
			// This is its best case: the caller has copied every default of the server, so it never writes.
			{"CreateOrUpdate", func() error {
				existing := &appsv1.Deployment{ObjectMeta: f.meta(desired.Name)}
				_, err := controllerutil.CreateOrUpdate(f.ctx, cached, existing, func() error {
					existing.Spec = *defaulted.Spec.DeepCopy()
					return nil
				})
				return err
			}},
		} {
			b.Run(fmt.Sprintf("env=%d/%s", variables, way.name), func(b *testing.B) {
				for b.Loop() {
					if err := way.pass(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
