package handover

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/crds"
)

// applyingOurCRDs leaves CRDs that are ours already, which may be of a later release. It knows stock's by their requiring imageSpec.
func (c *cluster) applyingOurCRDs() step {
	return step{
		summary: "Apply our CRDs over stock's",
		check: func(ctx context.Context) error {
			crd, err := read(ctx, c, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: named("", crds.SchedulerName)})
			if err == nil && (crd == nil || slices.ContainsFunc(crd.Spec.Versions, requiresImage)) {
				return pendingf("CustomResourceDefinition %s is not ours", crds.SchedulerName)
			}
			return err
		},
		change: func(ctx context.Context) error {
			all, err := crds.All()
			for _, crd := range all {
				// Under kubectl's name, so that applying the next release meets no conflict.
				if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(crd), client.FieldOwner("kubectl"), client.ForceOwnership); err != nil {
					return fmt.Errorf("applying %s: %w", c.describe(crd), err)
				}
			}
			return err
		},
	}
}

func requiresImage(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
	return version.Schema != nil && slices.Contains(version.Schema.OpenAPIV3Schema.Properties["spec"].Required, "imageSpec")
}
