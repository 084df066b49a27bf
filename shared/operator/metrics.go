package operator

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/nodeworks-operators/nodeworks/shared/metricsauth"
)

func guardMetrics(config *rest.Config, httpClient *http.Client) (metricsserver.Filter, error) {
	authentication, authenticationErr := authenticationclient.NewForConfigAndClient(config, httpClient)
	authorization, authorizationErr := authorizationclient.NewForConfigAndClient(config, httpClient)
	reviewer := metricsauth.Reviewer{
		Token: func(ctx context.Context, review *authenticationv1.TokenReview) (*authenticationv1.TokenReview, error) {
			return authentication.TokenReviews().Create(ctx, review, metav1.CreateOptions{})
		},
		Access: func(ctx context.Context, review *authorizationv1.SubjectAccessReview) (*authorizationv1.SubjectAccessReview, error) {
			return authorization.SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		},
	}
	filter := func(_ logr.Logger, next http.Handler) (http.Handler, error) {
		return metricsauth.Guard(reviewer, next), nil
	}
	return filter, errors.Join(authenticationErr, authorizationErr)
}
