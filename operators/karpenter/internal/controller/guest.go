package controller

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/approver"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

var (
	nodeKind = corev1.SchemeGroupVersion.WithKind("Node")
	crdKind  = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
	poolKind = hosted.CoreAPI.WithKind("NodePool")
)

// guestConfig reads the kubeconfig of a control plane's own pods, for use from another namespace.
// It takes only what is written in it: a file or a command that it named would be the operator's own.
func guestConfig(kubeconfig, namespace string) (*rest.Config, error) {
	config, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		return nil, errors.New("it is not a kubeconfig") // the decoder's message could quote a key
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil || config.AuthInfos[current.AuthInfo] == nil {
		return nil, errors.New("its current context has no cluster or no user")
	}
	cluster, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
	server, err := url.Parse(cluster.Server)
	if err != nil || server.Scheme != "https" {
		return nil, errors.New("its server is not an https URL")
	}
	if service := server.Hostname(); service == "kube-apiserver" {
		server.Host = strings.Replace(server.Host, service, fmt.Sprintf("%s.%s.svc", service, namespace), 1)
	}
	return &rest.Config{
		Host: server.String(), BearerToken: user.Token, UserAgent: Name + "/" + cli.Version(), QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: cluster.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData},
	}, nil
}

// guestMapper knows its kinds without asking, so a session starts before its CRDs exist or its cluster answers.
func guestMapper(*rest.Config, *http.Client) (meta.RESTMapper, error) {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range []schema.GroupVersionKind{
		nodeKind, crdKind, poolKind, v1.GroupVersionKind, hosted.CoreAPI.WithKind("NodeClaim"), hosted.AWSAPI.WithKind("EC2NodeClass"),
		certificatesv1.SchemeGroupVersion.WithKind("CertificateSigningRequest"),
		admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy"), admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding"),
	} {
		mapper.Add(kind, meta.RESTScopeRoot)
	}
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ServiceAccount"), meta.RESTScopeNamespace)
	return mapper, nil
}

// metadataOf returns an object through which a kind is cached as its metadata alone.
func metadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}

func metadataListOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// trimGuestObject leaves a few hundred bytes of the kinds that there is one of for each node.
func trimGuestObject(item any) (any, error) {
	switch object := item.(type) {
	case *metav1.PartialObjectMetadata:
		pool, isKarpenters := object.Labels[karpv1.NodePoolLabelKey]
		if object.ObjectMeta = hosted.Identity(object.ObjectMeta); isKarpenters {
			object.Labels = map[string]string{karpv1.NodePoolLabelKey: pool}
		}
	case *karpv1.NodeClaim:
		trimmed := &karpv1.NodeClaim{ObjectMeta: hosted.Identity(object.ObjectMeta), Status: karpv1.NodeClaimStatus{
			NodeName: object.Status.NodeName, ProviderID: object.Status.ProviderID, Capacity: corev1.ResourceList{corev1.ResourceCPU: *object.Status.Capacity.Cpu()},
		}}
		if deadline, set := object.Annotations[karpv1.NodeClaimTerminationTimestampAnnotationKey]; set {
			trimmed.Annotations = map[string]string{karpv1.NodeClaimTerminationTimestampAnnotationKey: deadline}
		}
		return trimmed, nil
	case *certificatesv1.CertificateSigningRequest:
		if object.ManagedFields = nil; !approver.Pending(object) {
			return &certificatesv1.CertificateSigningRequest{ObjectMeta: hosted.Identity(object.ObjectMeta)}, nil
		}
	case client.Object:
		object.SetManagedFields(nil)
	}
	return item, nil
}
