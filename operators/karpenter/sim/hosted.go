// Package sim stands in for all that the Karpenter operator talks to but the two API servers: HyperShift and its
// ignition server, AWS and its instances, the release registry and the update service. Each listens on loopback.
package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

// Outside is what lies beyond both clusters. Several hosted clusters may share one.
type Outside struct {
	AWS      *AWS
	Releases *Releases
	// ReleaseImage is that of Version.
	ReleaseImage string
}

// StartOutside starts the stand-ins. The caller must Close them.
func StartOutside() (*Outside, error) {
	outside := &Outside{AWS: StartAWS(), Releases: StartReleases()}
	var err error
	if outside.ReleaseImage, err = outside.Releases.Publish(Version); err != nil {
		outside.Close()
		return nil, err
	}
	return outside, nil
}

// Close stops the stand-ins.
func (o *Outside) Close() {
	o.AWS.Close()
	o.Releases.Close()
}

// HostedCluster is a hosted cluster as HyperShift leaves it, with HyperShift's own operator at one replica, which nothing runs.
type HostedCluster struct {
	*Outside
	Management *testenv.Cluster
	// Namespace holds the control plane.
	Namespace string
	Guest     *Guest
	// OperatorAccess is what the operator finds in its kubeconfig. The default is Guest.Operator.
	OperatorAccess *rest.Config

	// Ignition and Plane, the HCP, are set by Create.
	Ignition *IgnitionServer
	Plane    *hyperv1.HostedControlPlane
}

// Create writes the control plane, whose namespace exists, and starts its ignition server. The caller must Close that.
func (h *HostedCluster) Create(ctx context.Context) (err error) {
	if h.Ignition, err = StartIgnitionServer(h.Management, h.Namespace); err != nil {
		return err
	}
	files := Files{PullSecret: h.Releases.PullSecret(), TrustBundle: h.Releases.TrustBundle(), IgnitionAuthority: h.Ignition.Authority()}
	admin := rest.CopyConfig(h.Guest.Config)
	admin.Host = hcp.APIServerURL(hyperv1.AWSPlatform)
	var adminErr error
	files.KarpenterKubeconfig, adminErr = testenv.KubeconfigFor(admin, "")
	if files.OperatorKubeconfig, err = testenv.KubeconfigFor(cmp.Or(h.OperatorAccess, h.Guest.Operator), ""); err != nil || adminErr != nil {
		return errors.Join(err, adminErr)
	}
	h.Plane = NewControlPlane(h.Namespace, h.ReleaseImage)
	h.Plane.Spec.UpdateService = configv1.URL(h.Releases.UpdateService())
	status := h.Plane.Status

	hostedCluster := untyped("hypershift.openshift.io/v1beta1", "HostedCluster", hypershift.ClustersNamespace, h.Plane.Name)
	hostedCluster.Object["status"] = map[string]any{"ignitionEndpoint": h.Ignition.Endpoint()}
	capiCluster := h.CAPICluster()
	capiCluster.SetFinalizers([]string{"cluster.cluster.x-k8s.io"})
	objects := slices.Concat(Surroundings(h.Plane, files), stockOperator(h.Namespace), []client.Object{hostedCluster, capiCluster, h.Plane})
	if err := testenv.CreateAll(ctx, h.Management.Client, objects...); err != nil {
		return err
	}
	return h.SetStatus(ctx, status)
}

// SetStatus writes HyperShift's part of the HCP's status, and leaves the operator's.
func (h *HostedCluster) SetStatus(ctx context.Context, status hyperv1.HostedControlPlaneStatus) error {
	text, err := json.Marshal(map[string]hyperv1.HostedControlPlaneStatus{"status": status})
	if err != nil {
		return err
	}
	return h.Management.Client.Status().Patch(ctx, h.Plane, client.RawPatch(types.MergePatchType, text))
}

// CAPICluster names the Cluster API object that HyperShift deletes first.
func (h *HostedCluster) CAPICluster() *unstructured.Unstructured {
	return untyped("cluster.x-k8s.io/v1beta1", "Cluster", h.Namespace, h.Plane.Spec.InfraID)
}

func untyped(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// ScaleDownStock has HyperShift stop its own operator, or with off false run it again.
func (h *HostedCluster) ScaleDownStock(ctx context.Context, off bool) error {
	if off {
		return hypershift.ScaleDown(ctx, h.Management.Client, h.Namespace, OperatorName)
	}
	return hypershift.ScaleUp(ctx, h.Management.Client, h.Namespace, OperatorName, 1)
}
