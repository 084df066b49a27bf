package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Where manifests/karpenter installs the operator.
const (
	OperatorNamespace = "nodeworks-karpenter"
	OperatorName      = "karpenter-operator"
	OperatorCommand   = "/usr/bin/" + OperatorName
)

// Kinds registers every kind that the operator reads or writes.
var Kinds = hosted.Kinds

// InstallHyperShift gives a cluster what HyperShift's install gives a management cluster. planeCRD is the
// path of a CRD for the HCP, or "" for the pinned module's with the newer fields added.
func InstallHyperShift(ctx context.Context, management *testenv.Cluster, planeCRD string) error {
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
	options := envtest.CRDInstallOptions{MaxTime: testenv.Patience, CRDs: []*apiextensionsv1.CustomResourceDefinition{
		plane, record, stubCRD("hypershift.openshift.io", "v1beta1", "HostedCluster"),
		stubCRD("cluster.x-k8s.io", "v1beta1", "Cluster"), stubCRD("monitoring.coreos.com", "v1", "PodMonitor"),
	}}
	if _, err := envtest.InstallCRDs(management.Config, options); err != nil {
		return fmt.Errorf("installing HyperShift's CRDs: %w", err)
	}
	return errors.Join(
		client.IgnoreAlreadyExists(management.Client.Create(ctx, &schedulingv1.PriorityClass{Name: hcp.DefaultPriorityClass, Value: 100_000_000})),
		client.IgnoreAlreadyExists(management.Client.Create(ctx, &corev1.Namespace{Name: hostedClusters})),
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

// stubCRD checks nothing, and keeps a status with the rest.
func stubCRD(group, version, kind string) *apiextensionsv1.CustomResourceDefinition {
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
