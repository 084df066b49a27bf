package status

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

// guestTimeout is for a private cluster, whose address often does not answer at all from where the user is.
const guestTimeout = 10 * time.Second

// loadGuestKubeconfig falls back to nothing: any other kubeconfig would be of another cluster.
func loadGuestKubeconfig(path string) (*rest.Config, error) {
	loaded, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--%s: %w", guestKubeconfigFlag, err)
	} else if err != nil {
		return nil, fmt.Errorf("--%s: %s cannot be read as a kubeconfig", guestKubeconfigFlag, path) // the decoder's message could quote a key
	}
	config, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("--%s: %s names no cluster", guestKubeconfigFlag, path)
	} else if err != nil {
		return nil, fmt.Errorf("--%s: %s: %w", guestKubeconfigFlag, path, err)
	}
	return config, nil
}

// adminConfig reads the kubeconfig that HyperShift publishes for the hosted cluster's administrators.
func adminConfig(ctx context.Context, management client.Reader, plane *hyperv1.HostedControlPlane) (*rest.Config, error) {
	published := plane.Status.KubeConfig
	if published == nil {
		return nil, errors.New("HyperShift has published no kubeconfig for it yet")
	}
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: plane.Namespace, Name: published.Name}
	if err := management.Get(ctx, key, &secret); err != nil {
		return nil, fmt.Errorf("reading its kubeconfig: %w", err)
	}
	config, err := karpenter.GuestConfig(secret.Data[published.Key])
	if err != nil {
		return nil, fmt.Errorf("key %s of Secret %s: %w", published.Key, key, err)
	}
	return config, nil
}

// connectGuest uses the administrator's kubeconfig if config is nil.
func connectGuest(ctx context.Context, management client.Client, plane *hyperv1.HostedControlPlane, config *rest.Config) (guest client.Client, err error) {
	if config == nil {
		if config, err = adminConfig(ctx, management, plane); err != nil {
			return nil, err
		}
	}
	config.QPS, config.Timeout = -1, guestTimeout
	if guest, err = client.New(config, client.Options{Scheme: management.Scheme()}); err != nil {
		return nil, err
	}
	return guest, reach(guest)
}
