// Package hypershift stands in for HyperShift on a management cluster.
package hypershift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// ClustersNamespace holds the HostedClusters.
const ClustersNamespace = "clusters"

// Install gives a cluster what HyperShift's install gives a management cluster.
// The HCP's CRD is the pinned module's, with the newer fields added.
func Install(ctx context.Context, management *testenv.Cluster) error {
	return InstallWith(ctx, management, "")
}

// InstallWith is Install with the HCP's CRD from the file planeCRD, unless that is empty.
func InstallWith(ctx context.Context, management *testenv.Cluster, planeCRD string) error {
	const folder = "hypershift/v1beta1/zz_generated.featuregated-crd-manifests/"
	module, err := testenv.ModuleFile(ctx, "github.com/openshift/hypershift/api", folder)
	if err != nil {
		return err
	}
	plane, planeErr := readCRD(cmp.Or(planeCRD, module+"/hostedcontrolplanes.hypershift.openshift.io/AutoNodeKarpenter.yaml"))
	record, recordErr := readCRD(module + "/controlplanecomponents.hypershift.openshift.io/AAA_ungated.yaml")
	if err := errors.Join(planeErr, recordErr); err != nil {
		return err
	}
	if planeCRD == "" {
		widen(plane)
	}
	err = management.InstallDefinitions(
		plane, record, testenv.StubCRD("hypershift.openshift.io", "v1beta1", "HostedCluster"),
		testenv.StubCRD("cluster.x-k8s.io", "v1beta1", "Cluster"), testenv.StubCRD("monitoring.coreos.com", "v1", "PodMonitor"),
	)
	if err != nil {
		return fmt.Errorf("installing HyperShift's CRDs: %w", err)
	}
	return errors.Join(
		client.IgnoreAlreadyExists(management.Client.Create(ctx, &schedulingv1.PriorityClass{Name: hcp.DefaultPriorityClass, Value: 100_000_000})),
		client.IgnoreAlreadyExists(management.Client.Create(ctx, &corev1.Namespace{Name: ClustersNamespace})),
	)
}

func readCRD(path string) (*apiextensionsv1.CustomResourceDefinition, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", path, err)
	}
	crd.Annotations = nil // they are for HyperShift's generator, and one is not a valid name
	return &crd, nil
}

func widen(crd *apiextensionsv1.CustomResourceDefinition) {
	fields, number := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties, apiextensionsv1.JSONSchemaProps{Type: "integer"}
	fields["status"].Properties["autoNode"] = apiextensionsv1.JSONSchemaProps{
		Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"nodeCount": number, "nodeClaimCount": number, "vcpus": number},
	}
	fields["spec"].Properties["platform"].Properties["aws"].Properties["resourceTags"].Items.Schema.Properties["overridePolicy"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
}
