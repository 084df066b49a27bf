package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// installation is how the operator runs in a cluster.
type installation struct {
	namespace string
	container corev1.Container
}

// findInstallation reads the operator's Deployment. Without one, it returns what the shipped manifests install.
func findInstallation(ctx context.Context, cluster client.Reader) (installation, error) {
	var deployments appsv1.DeploymentList
	if err := cluster.List(ctx, &deployments, client.MatchingFields{"metadata.name": name}); err != nil {
		return installation{}, fmt.Errorf("looking for the operator's Deployment: %w", err)
	}
	for _, deployment := range deployments.Items {
		containers := deployment.Spec.Template.Spec.Containers
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == containerName }); i >= 0 {
			return installation{namespace: deployment.Namespace, container: containers[i]}, nil
		}
	}
	return installation{namespace: defaultNamespace, container: corev1.Container{Image: defaultImage}}, nil
}

func (in installation) getenv(variable string) string {
	if i := slices.IndexFunc(in.container.Env, func(env corev1.EnvVar) bool { return env.Name == variable }); i >= 0 {
		return in.container.Env[i].Value
	}
	return ""
}

// fillIn gives each setting that the user left out the value that the installed operator has.
func (in installation) fillIn(given *pflag.FlagSet) error {
	installed := pflag.NewFlagSet(name, pflag.ContinueOnError)
	installed.ParseErrorsAllowlist.UnknownFlags = true
	new(settings).addTo(installed)
	errs := []error{installed.Parse(in.container.Args)}
	installed.VisitAll(func(f *pflag.Flag) {
		value := cmp.Or(in.getenv(cli.EnvName(f.Name)), in.getenv(defaultVariables[f.Name]))
		if f.Changed {
			value = f.Value.String()
		}
		if value != "" && !given.Changed(f.Name) {
			errs = append(errs, given.Set(f.Name, value))
		}
	})
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("reading the settings of Deployment %s/%s: %w", in.namespace, name, err)
	}
	return nil
}
