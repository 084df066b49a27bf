package plugin

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
)

// completionTimeout keeps a cluster that does not answer from freezing the shell.
const completionTimeout = 5 * time.Second

// CompleteNames completes the names of a cluster-wide resource, leaving out those already given.
func (e *Env) CompleteNames(resource schema.GroupVersionResource) cobra.CompletionFunc {
	return e.CompleteNamesIn(resource, func() ([]string, error) { return []string{metav1.NamespaceNone}, nil })
}

// CompleteNamesIn is CompleteNames for a resource in namespaces, which are known only once the flags are parsed.
func (e *Env) CompleteNamesIn(resource schema.GroupVersionResource, namespaces func() ([]string, error)) cobra.CompletionFunc {
	return Completing(func(ctx context.Context) (names []string, err error) {
		searched, err := namespaces()
		for _, namespace := range searched {
			var found []metav1.PartialObjectMetadata
			found, err = e.ListMetadata(ctx, resource, namespace)
			for i := range found {
				names = append(names, found[i].Name)
			}
		}
		return names, err
	})
}

// Completing offers those of the listed names that start with what was typed, and are not yet arguments.
func Completing(list func(context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		names, err := list(ctx)
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
		}
		return slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, prefix) || slices.Contains(args, name)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

// FirstArgument limits a completion to a command's first argument.
func FirstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, args, prefix)
	}
}

// ListMetadata needs no discovery, which a completion has no time for.
func (e *Env) ListMetadata(ctx context.Context, resource schema.GroupVersionResource, namespace string) ([]metav1.PartialObjectMetadata, error) {
	config, err := e.Config()
	if err != nil {
		return nil, err
	}
	c, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := c.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
