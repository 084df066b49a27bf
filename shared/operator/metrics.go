package operator

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"path/filepath"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/nodeworks-operators/nodeworks/shared/metricsauth"
)

func metricsOptions(flags *Flags) metricsserver.Options {
	options := metricsserver.Options{BindAddress: flags.MetricsAddress, SecureServing: flags.MetricsSecure}
	if flags.MetricsSecure {
		options.FilterProvider = guardMetrics
	}
	if dir := flags.MetricsCertDir; dir != "" {
		// controller-runtime would look for the files only once, and OpenShift may issue them after the pod has started.
		options.TLSOpts = []func(*tls.Config){func(config *tls.Config) {
			config.GetCertificate = metricsauth.CertificateFrom(klog.Background(), filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
		}}
	}
	return options
}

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
