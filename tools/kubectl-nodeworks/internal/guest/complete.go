package guest

import (
	"context"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// NameFlag picks a hosted cluster by NAME or NAMESPACE/NAME.
const NameFlag = "hosted-cluster"

// CompleteName has the shell complete a command's NameFlag.
func CompleteName(env *plugin.Env, command *cobra.Command) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(NameFlag, plugin.Completing(func(ctx context.Context) ([]string, error) {
		return names(ctx, env)
	})))
}

// names gives a name its namespace only where the name alone would not pick that cluster.
func names(ctx context.Context, env *plugin.Env) ([]string, error) {
	namespace, err := env.NamespaceFlag()
	if err != nil {
		return nil, err
	}
	found, err := env.ListMetadata(ctx, hyperv1.GroupVersion.WithResource("hostedcontrolplanes"), "")
	if err != nil {
		return nil, err
	}
	planes := make([]hyperv1.HostedControlPlane, len(found))
	for i := range found {
		planes[i].ObjectMeta = found[i].ObjectMeta
	}
	var names []string
	for i := range planes {
		name := installed.HostedClusterOf(&planes[i])
		if picked, _ := installed.FindHostedCluster(planes, namespace, name.Name); picked == &planes[i] {
			names = append(names, name.Name)
		} else if namespace == "" {
			names = append(names, name.String())
		}
	}
	return names, nil
}
