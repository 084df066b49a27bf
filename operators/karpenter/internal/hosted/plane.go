// Package hosted reads what HyperShift keeps for a hosted cluster: its HostedControlPlane (HCP), and
// the Secrets and ConfigMaps beside that.
package hosted

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/salvage"
)

// Annotations of an HCP.
const (
	KarpenterImageAnnotation  = "hypershift.openshift.io/karpenter-provider-aws-image"
	InstanceProfileAnnotation = "hypershift.openshift.io/aws-karpenter-default-instance-profile"
	E2EOverrideAnnotation     = "hypershift.openshift.io/karpenter-core-e2e-override"
)

// Plane is an HCP with the fields that are newer than HyperShift's Go types.
// Writing one back whole would drop others, so it is only ever patched.
type Plane struct {
	*hyperv1.HostedControlPlane
	// Tags is spec.platform.aws.resourceTags.
	Tags []Tag
	// Counts is status.autoNode.
	Counts *Counts
	// NodeSettings is the part of spec.configuration that reaches nodes.
	NodeSettings NodeSettings
}

// Tag is a tag for every AWS resource of a hosted cluster.
type Tag struct {
	Key            string `json:"key"`
	Value          string `json:"value"`
	OverridePolicy string `json:"overridePolicy"`
}

// Overridable reports whether a class may give the tag another value.
func (t Tag) Overridable() bool { return t.OverridePolicy == "Allow" }

// Counts is what HyperShift reports, and bills, of Karpenter's nodes.
type Counts struct {
	Nodes      int32 `json:"nodeCount"`
	NodeClaims int32 `json:"nodeClaimCount"`
	VCPUs      int32 `json:"vcpus"`
}

// NodeSettings stay as the API server sent them, so that a newer Go type cannot make them look changed.
type NodeSettings struct {
	Proxy     json.RawMessage `json:"proxy"`
	Image     json.RawMessage `json:"image"`
	APIServer struct {
		TLSSecurityProfile json.RawMessage `json:"tlsSecurityProfile"`
	} `json:"apiServer"`
}

// BlankPlane returns an empty HCP in the form in which it is read.
func BlankPlane() *unstructured.Unstructured {
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(hcp.GroupVersionKind)
	return blank
}

// ReadPlane returns the HCP of a namespace: the one that hcp.GetHCP would.
func ReadPlane(ctx context.Context, reader client.Reader, namespace string) (*Plane, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(hcp.GroupVersionKind.GroupVersion().WithKind(hcp.GroupVersionKind.Kind + "List"))
	if err := reader.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("reading the HostedControlPlane: %w", err)
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("%w: namespace %s", hcp.ErrHCPNotFound, namespace)
	}
	first := slices.MinFunc(list.Items, func(a, b unstructured.Unstructured) int { return cmp.Compare(a.GetName(), b.GetName()) })
	text, err := first.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return DecodePlane(text)
}

var planeScheme = operator.NewScheme(hyperv1.AddToScheme)

// DecodePlane decodes an HCP from JSON.
func DecodePlane(text []byte) (*Plane, error) {
	var typed hyperv1.HostedControlPlane
	var newer struct {
		Spec struct {
			Platform      struct{ AWS struct{ ResourceTags []Tag } }
			Configuration NodeSettings
		}
		Status struct{ AutoNode *Counts }
	}
	if err := errors.Join(salvage.Decode(text, planeScheme, &typed), json.Unmarshal(text, &newer)); err != nil {
		return nil, fmt.Errorf("decoding the HostedControlPlane: %w", err)
	}
	// Without a part of its spec it could give another config, and so replace nodes.
	if field := typed.Annotations[salvage.Annotation]; field != "" && !strings.HasPrefix(field, "status.") {
		return nil, fmt.Errorf("decoding the HostedControlPlane: the value of %s cannot be read", field)
	}
	return &Plane{HostedControlPlane: &typed, Tags: newer.Spec.Platform.AWS.ResourceTags, Counts: newer.Status.AutoNode, NodeSettings: newer.Spec.Configuration}, nil
}

// Region returns the AWS region of a plane that has Karpenter enabled.
func (p *Plane) Region() string { return p.Spec.Platform.AWS.Region }

// ClassesOverridden reports whether Karpenter's own test suite has been given the node classes.
func (p *Plane) ClassesOverridden() bool { return p.Annotations[E2EOverrideAnnotation] == "true" }

// Owned returns the metadata of an object that goes when the HCP does.
func (p *Plane) Owned(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{hcp.OwnerReference(p.HostedControlPlane)}}
}

// Proxy returns the proxy that the hosted cluster's nodes use, which may be empty.
func (p *Plane) Proxy() configv1.ProxySpec {
	if p.Spec.Configuration == nil || p.Spec.Configuration.Proxy == nil {
		return configv1.ProxySpec{}
	}
	return *p.Spec.Configuration.Proxy
}

// DesiredVersion returns the version that the cluster runs or is moving to, or "" until it says.
func (p *Plane) DesiredVersion() string {
	if p.Status.VersionStatus == nil {
		return ""
	}
	return p.Status.VersionStatus.Desired.Version
}

// LastCompleted returns the release that the cluster last ran in full, if any, and whether it has since begun another.
func (p *Plane) LastCompleted() (completed *configv1.UpdateHistory, superseded bool) {
	if p.Status.VersionStatus == nil {
		return nil, false
	}
	history := p.Status.VersionStatus.History // newest first
	i := slices.IndexFunc(history, func(entry configv1.UpdateHistory) bool { return entry.State == configv1.CompletedUpdate })
	if i < 0 {
		return nil, false
	}
	return &history[i], i > 0
}
