// Package guest names a hosted cluster, and connects to its own API server.
package guest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

// KubeconfigFlag names a kubeconfig to use in place of the one that HyperShift publishes.
const KubeconfigFlag = "guest-kubeconfig"

// timeout is for a private cluster, whose address often does not answer at all from where the user is.
const timeout = 10 * time.Second

// AddKubeconfigFlag adds KubeconfigFlag, and returns its value.
func AddKubeconfigFlag(flags *pflag.FlagSet) *string {
	return flags.String(KubeconfigFlag, "", "Reach the hosted cluster with this kubeconfig. Default: the administrator's, from the Secret beside its control plane.")
}

// Load reads the value of KubeconfigFlag. It returns nil for none, and falls back to nothing: any other kubeconfig would be of another cluster.
func Load(path string) (*rest.Config, error) {
	if path == "" {
		return nil, nil
	}
	loaded, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--%s: %w", KubeconfigFlag, err)
	} else if err != nil {
		return nil, fmt.Errorf("--%s: %s cannot be read as a kubeconfig", KubeconfigFlag, path) // the decoder's message could quote a key
	}
	config, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("--%s: %s names no cluster", KubeconfigFlag, path)
	} else if err != nil {
		return nil, fmt.Errorf("--%s: %s: %w", KubeconfigFlag, path, err)
	}
	return config, nil
}

// Connect returns a client that knows the same kinds as management. It uses the administrator's kubeconfig if config is nil.
func Connect(ctx context.Context, management client.Client, plane *hyperv1.HostedControlPlane, config *rest.Config) (guest client.Client, err error) {
	if config == nil {
		if config, err = adminConfig(ctx, management, plane); err != nil {
			return nil, err
		}
	}
	config.QPS, config.Timeout = -1, timeout
	return client.New(config, client.Options{Scheme: management.Scheme()})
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
