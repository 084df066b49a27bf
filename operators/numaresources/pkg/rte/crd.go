package rte

import (
	_ "embed"
	"fmt"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:generate sh -c "cat \"$(go list -m -f '{{.Dir}}' github.com/k8stopologyawareschedwg/noderesourcetopology-api)/manifests/crd.yaml\" > noderesourcetopologies.yaml"
//go:embed noderesourcetopologies.yaml
var topologyCRD []byte

var decodedTopologyCRD = sync.OnceValues(func() (*apiextensionsv1.CustomResourceDefinition, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(topologyCRD, &crd); err != nil {
		return nil, fmt.Errorf("decoding the NodeResourceTopology CRD: %w", err)
	}
	return &apiextensionsv1.CustomResourceDefinition{Name: crd.Name, Annotations: crd.Annotations, Spec: crd.Spec}, nil
})

// TopologyCRD returns the definition of NodeResourceTopology.
func TopologyCRD() (*apiextensionsv1.CustomResourceDefinition, error) {
	crd, err := decodedTopologyCRD()
	return crd.DeepCopy(), err
}
