// Package sim holds what tests, the demo and benchmarks put around the MachineSet operator:
// OpenShift's CRDs, a sample set, a Machine provider, and the two controllers as processes.
package sim

import (
	"context"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

const openShiftAPI = "github.com/openshift/api"

// Kinds teaches a client Machines and MachineSets.
var Kinds = runtime.NewSchemeBuilder(machinev1.Install)

// FeatureSet picks one of OpenShift's variants of the CRDs.
type FeatureSet string

// TechPreview has the fields for the migration to Cluster API; Default lacks them.
const (
	Default     FeatureSet = "Default"
	TechPreview FeatureSet = "TechPreviewNoUpgrade"
)

// InstallCRDs installs OpenShift's own Machine and MachineSet CRDs.
func InstallCRDs(ctx context.Context, cluster *testenv.Cluster, features FeatureSet) error {
	dir, err := testenv.ModuleFile(ctx, openShiftAPI, "machine/v1beta1/zz_generated.crd-manifests")
	if err != nil {
		return err
	}
	const pattern = "%s/0000_10_machine-api_01_%s-%s.crd.yaml"
	return cluster.InstallCRDs(fmt.Sprintf(pattern, dir, "machines", features), fmt.Sprintf(pattern, dir, "machinesets", features))
}
