package testenv

import (
	"context"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// WithoutNodeLifecycle are the API server flags for a cluster in which nothing would make a pod's ServiceAccount,
// or lift a new Node's not-ready taint.
var WithoutNodeLifecycle = map[string]string{"disable-admission-plugins": "ServiceAccount,TaintNodesByCondition"}

// StubCRD returns a namespaced CRD for a kind that no pinned module defines. It checks nothing, and keeps a status with the rest.
func StubCRD(group, version, kind string) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	return &apiextensionsv1.CustomResourceDefinition{
		Name: plural + "." + group,
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: plural, Kind: kind},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
			}},
		},
	}
}

// ServiceMonitorCRD returns a stub of the Prometheus operator's CRD.
func ServiceMonitorCRD() *apiextensionsv1.CustomResourceDefinition {
	return StubCRD("monitoring.coreos.com", "v1", "ServiceMonitor")
}

// InstallDefinitions is InstallCRDs for definitions that are in no file.
func (c *Cluster) InstallDefinitions(crds ...*apiextensionsv1.CustomResourceDefinition) error {
	_, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: Patience})
	return err
}

// CreateAll creates the objects in order, and stops at the first that fails.
func CreateAll(ctx context.Context, cluster client.Client, objects ...client.Object) error {
	for _, object := range objects {
		if err := cluster.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %T %s: %w", object, object.GetName(), err)
		}
	}
	return nil
}

// MergePatch formats a JSON merge patch.
func MergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}
