package operator

import (
	"errors"
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// Connection is how an operator reaches its cluster.
type Connection struct {
	Config *rest.Config
	// Namespace is the pod's namespace or, outside a pod, that of the kubeconfig's context.
	Namespace string
}

// Connect loads the kubeconfig at path. An empty path means $KUBECONFIG, ~/.kube/config or the pod's own identity.
func Connect(name, path string) (Connection, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return Connection{}, errors.New("no cluster to connect to: pass --kubeconfig, set KUBECONFIG, or run in a pod")
	}
	if err != nil {
		return Connection{}, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return Connection{}, fmt.Errorf("finding the operator's own namespace: %w", err)
	}
	config.UserAgent = name + "/" + cli.Version()
	config.QPS = -1 // the API server's priority and fairness does the limiting
	return Connection{Config: config, Namespace: namespace}, nil
}
