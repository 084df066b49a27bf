// Package plugin holds what every command of the kubectl plugin needs: the cluster, the output and the user's consent.
package plugin

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// Env is the cluster that kubectl's flags name.
type Env struct {
	flags *genericclioptions.ConfigFlags
}

// NewEnv adds kubectl's flags to the root command.
func NewEnv(root *cli.Root) *Env {
	flags := genericclioptions.NewConfigFlags(true)
	// The root already has --kubeconfig.
	flags.KubeConfig = nil
	flags.AddFlags(root.PersistentFlags())
	flags.KubeConfig = &root.Kubeconfig
	return &Env{flags: flags}
}

// Config returns the address and credentials of the cluster.
func (e *Env) Config() (*rest.Config, error) {
	config, err := e.flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	// The server's own fairness limits a short-lived client well enough.
	config.QPS = -1
	return config, nil
}

// Client returns a client that knows these kinds.
func (e *Env) Client(kinds ...func(*runtime.Scheme) error) (client.WithWatch, error) {
	config, err := e.Config()
	if err != nil {
		return nil, err
	}
	c, err := client.NewWithWatch(config, client.Options{Scheme: operator.NewScheme(kinds...)})
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	return c, nil
}

// Namespace returns the namespace of -n or else of the context, and whether -n gave it.
func (e *Env) Namespace() (namespace string, explicit bool, err error) {
	namespace, explicit, err = e.flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return "", false, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	return namespace, explicit, nil
}

// NamespaceFlag returns the namespace of -n, and "" without that flag, whatever the context's is.
func (e *Env) NamespaceFlag() (string, error) {
	namespace, explicit, err := e.Namespace()
	if !explicit {
		return "", err
	}
	return namespace, err
}
