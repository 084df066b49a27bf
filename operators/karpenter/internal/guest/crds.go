// Package guest renders what the operator installs in each hosted cluster: four CRDs and an admission policy.
package guest

import (
	_ "embed"
	"fmt"

	"github.com/aws/karpenter-provider-aws/pkg/apis"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// The names of the CRDs.
const (
	ClassCRD        = "openshiftec2nodeclasses.karpenter.hypershift.openshift.io"
	EC2NodeClassCRD = "ec2nodeclasses.karpenter.k8s.aws"
	NodePoolCRD     = "nodepools.karpenter.sh"
	NodeClaimCRD    = "nodeclaims.karpenter.sh"
)

//go:embed karpenter.hypershift.openshift.io_openshiftec2nodeclasses.yaml
var classCRD []byte

// CRDNames lists them all.
var CRDNames = []string{ClassCRD, EC2NodeClassCRD, NodePoolCRD, NodeClaimCRD}

// CRD returns a fresh copy of one of the CRDs.
func CRD(name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	text := map[string][]byte{ClassCRD: classCRD, EC2NodeClassCRD: apis.EC2NodeClassCRD, NodePoolCRD: apis.NodePoolCRD, NodeClaimCRD: apis.NodeClaimCRD}[name]
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return nil, fmt.Errorf("decoding CRD %s: %w", name, err)
	}
	if name == EC2NodeClassCRD {
		// Karpenter insists on a role or an instance profile, and a hosted cluster need not name one.
		for _, version := range crd.Spec.Versions {
			fields := version.Schema.OpenAPIV3Schema.Properties
			spec := fields["spec"]
			spec.Required, spec.XValidations = nil, nil
			fields["spec"] = spec
		}
	}
	return &crd, nil
}
