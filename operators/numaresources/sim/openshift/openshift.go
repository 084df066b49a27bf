// Package openshift makes a local cluster look like OpenShift or HyperShift to the operator.
package openshift

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

// CRDs returns the files of every OpenShift CRD that the operator uses.
func CRDs(ctx context.Context) ([]string, error) {
	files, err := mco.CRDs(ctx)
	if err != nil {
		return nil, err
	}
	module, err := testenv.ModuleFile(ctx, "github.com/openshift/api", "")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"clusteroperators", "clusterversions-Default", "infrastructures-Default", "apiservers-Default", "securitycontextconstraints"} {
		found, _ := filepath.Glob(filepath.Join(module, "*/v1/zz_generated.crd-manifests/*_"+name+".crd.yaml"))
		if len(found) == 0 {
			return nil, fmt.Errorf("%s has no CRD %s", module, name)
		}
		files = append(files, found...)
	}
	return files, nil
}

// Describe creates the objects that give a cluster's platform and release. An External control plane means HyperShift.
func Describe(ctx context.Context, cluster client.Client, release string, controlPlane configv1.TopologyMode) error {
	infrastructure := &configv1.Infrastructure{Name: platform.ConfigName}
	for _, object := range []client.Object{
		infrastructure,
		&configv1.ClusterVersion{Name: "version", Spec: configv1.ClusterVersionSpec{ClusterID: "local"}},
		&configv1.ClusterOperator{Name: platform.VersionOperatorName},
		&configv1.APIServer{Name: platform.ConfigName},
	} {
		if err := cluster.Create(ctx, object); err != nil {
			return err
		}
	}
	patch := testenv.MergePatch(`{"status": {"controlPlaneTopology": %q}}`, controlPlane)
	return errors.Join(cluster.Status().Patch(ctx, infrastructure, patch), UpgradeTo(ctx, cluster, release))
}

// UpgradeTo changes the release that the cluster reports.
func UpgradeTo(ctx context.Context, cluster client.Client, release string) error {
	operator := &configv1.ClusterOperator{Name: platform.VersionOperatorName}
	patch := testenv.MergePatch(`{"status": {"versions": [{"name": "operator", "version": %q}]}}`, release)
	return cluster.Status().Patch(ctx, operator, patch)
}
