package controller

import (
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

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

var (
	nodeKind = corev1.SchemeGroupVersion.WithKind("Node")
	crdKind  = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
	poolKind = hosted.CoreAPI.WithKind("NodePool")
)

// guestConfig reads the kubeconfig of a control plane's own pods, for use from another namespace.
func guestConfig(kubeconfig, namespace string) (*rest.Config, error) {
	config, err := karpenter.GuestConfig([]byte(kubeconfig))
	if err != nil {
		return nil, err
	}
	const service = "kube-apiserver"
	if server, err := url.Parse(config.Host); err == nil && server.Hostname() == service {
		server.Host = strings.Replace(server.Host, service, fmt.Sprintf("%s.%s.svc", service, namespace), 1)
		config.Host = server.String()
	}
	config.UserAgent = Name + "/" + cli.Version()
	return config, nil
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
