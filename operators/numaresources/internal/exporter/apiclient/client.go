// Package apiclient reaches the few kinds that the exporter uses. The generated clientsets
// register every Kubernetes type at start, which would double the exporter's memory.
package apiclient

import (
	"context"
	"errors"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/slim"
)

const requestTimeout = 10 * time.Second

var core = schema.GroupVersion{Version: "v1"}

// Client holds one Resource for each kind. They share a connection.
type Client struct {
	Pods          Resource[slim.Pod, *slim.Pod]
	Nodes         Resource[slim.Node, *slim.Node]
	Leases        Resource[coordinationv1.Lease, *coordinationv1.Lease]
	Topologies    Resource[nrtv1alpha2.NodeResourceTopology, *nrtv1alpha2.NodeResourceTopology]
	TokenReviews  Resource[authenticationv1.TokenReview, *authenticationv1.TokenReview]
	AccessReviews Resource[authorizationv1.SubjectAccessReview, *authorizationv1.SubjectAccessReview]
}

// New returns a client. It makes no request.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "resource-topology-exporter"
	// Scans are rate-limited already, and a second limit would only delay their results.
	config.QPS = -1
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	var errs []error
	// list is nil for kinds that are not watched.
	connect := func(kind schema.GroupVersionKind, resource string, object, list runtime.Object) endpoint {
		version, scheme := kind.GroupVersion(), runtime.NewScheme()
		scheme.AddKnownTypeWithName(kind, object)
		if list != nil {
			scheme.AddKnownTypeWithName(version.WithKind(kind.Kind+"List"), list)
		}
		metav1.AddToGroupVersion(scheme, version)
		config := rest.CopyConfig(config)
		config.GroupVersion, config.APIPath, config.ContentType = &version, "/apis", runtime.ContentTypeJSON
		if version == core {
			config.APIPath = "/api"
		}
		config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
		client, err := rest.RESTClientForConfigAndClient(config, httpClient)
		errs = append(errs, err)
		return endpoint{client: client, resource: resource}
	}
	c := &Client{}
	c.Pods.endpoint = connect(core.WithKind("Pod"), "pods", &slim.Pod{}, &slim.List[slim.Pod]{})
	c.Nodes.endpoint = connect(core.WithKind("Node"), "nodes", &slim.Node{}, &slim.List[slim.Node]{})
	c.Leases.endpoint = connect(coordinationv1.SchemeGroupVersion.WithKind("Lease"), "leases", &coordinationv1.Lease{}, nil)
	c.Topologies.endpoint = connect(nrtv1alpha2.SchemeGroupVersion.WithKind("NodeResourceTopology"), "noderesourcetopologies",
		&nrtv1alpha2.NodeResourceTopology{}, &nrtv1alpha2.NodeResourceTopologyList{})
	c.TokenReviews.endpoint = connect(authenticationv1.SchemeGroupVersion.WithKind("TokenReview"), "tokenreviews", &authenticationv1.TokenReview{}, nil)
	c.AccessReviews.endpoint = connect(authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"), "subjectaccessreviews",
		&authorizationv1.SubjectAccessReview{}, nil)
	return c, errors.Join(errs...)
}

// Object is a pointer to an API type.
type Object[T any] interface {
	*T
	runtime.Object
	metav1.Object
}

type endpoint struct {
	client   rest.Interface
	resource string
}

// Resource makes the requests for one kind. A namespace is empty for kinds that have none.
type Resource[T any, P Object[T]] struct{ endpoint }

// Get reads an object from the server.
func (r Resource[T, P]) Get(ctx context.Context, namespace, name string) (P, error) {
	return r.do(ctx, namespace, r.client.Get().Name(name))
}

// Create returns the object as stored.
func (r Resource[T, P]) Create(ctx context.Context, object P) (P, error) {
	return r.do(ctx, object.GetNamespace(), r.client.Post().Body(object))
}

// Update returns the object as stored.
func (r Resource[T, P]) Update(ctx context.Context, object P) (P, error) {
	return r.do(ctx, object.GetNamespace(), r.client.Put().Name(object.GetName()).Body(object))
}

// PatchStatus sends a strategic merge patch to the status subresource.
func (r Resource[T, P]) PatchStatus(ctx context.Context, namespace, name string, patch []byte) error {
	_, err := r.do(ctx, namespace, r.client.Patch(types.StrategicMergePatchType).Name(name).SubResource("status").Body(patch))
	return err
}

func (r Resource[T, P]) do(ctx context.Context, namespace string, request *rest.Request) (P, error) {
	result := P(new(T))
	err := request.NamespaceIfScoped(namespace, namespace != "").Resource(r.resource).Timeout(requestTimeout).Do(ctx).Into(result)
	if err != nil {
		return nil, err
	}
	return result, nil
}
