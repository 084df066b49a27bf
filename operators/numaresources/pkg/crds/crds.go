// Package crds holds the definitions of the operator's two kinds, for a program that installs them.
package crds

import (
	_ "embed"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

//go:generate cp ../../../../manifests/numaresources/crds/nodetopology.openshift.io_numaresourcesoperators.yaml operators.yaml
//go:generate cp ../../../../manifests/numaresources/crds/nodetopology.openshift.io_numaresourcesschedulers.yaml schedulers.yaml

var (
	//go:embed operators.yaml
	operators []byte
	//go:embed schedulers.yaml
	schedulers []byte
)

// SchedulerName names the CRD of NUMAResourcesScheduler.
const SchedulerName = "numaresourcesschedulers.nodetopology.openshift.io"

// All returns the definitions as they are to be applied, with that of NUMAResourcesScheduler last.
func All() ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for _, text := range [][]byte{operators, schedulers} {
		crd := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(text, crd); err != nil {
			return nil, fmt.Errorf("decoding a CRD: %w", err)
		}
		all = append(all, crd)
	}
	return all, nil
}
