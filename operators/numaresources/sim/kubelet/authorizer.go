package kubelet

import (
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Authorizer returns the HTTP status for a request to a node's /configz.
type Authorizer func(request *http.Request, node string) int

// WebhookAuthorizer asks the API server whether the bearer token may get nodes/configz, as kubelets from 1.33 do.
func WebhookAuthorizer(client kubernetes.Interface) Authorizer {
	return func(request *http.Request, node string) int {
		token, _ := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer ")
		identity, err := client.AuthenticationV1().TokenReviews().Create(request.Context(),
			&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
		if err != nil || !identity.Status.Authenticated {
			return http.StatusUnauthorized
		}
		access, err := client.AuthorizationV1().SubjectAccessReviews().Create(request.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User:               identity.Status.User.Username,
				Groups:             identity.Status.User.Groups,
				ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "get", Resource: "nodes", Subresource: "configz", Name: node},
			},
		}, metav1.CreateOptions{})
		if err != nil || !access.Status.Allowed {
			return http.StatusForbidden
		}
		return http.StatusOK
	}
}
