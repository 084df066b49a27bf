package status

import (
	"context"
	"strings"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

const completionTimeout = 5 * time.Second

func (o *options) completeHostedCluster(command *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names, err := o.hostedClusterNames(command.Context())
	if err != nil {
		cobra.CompDebugln(err.Error(), false)
	}
	var matching []cobra.Completion
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			matching = append(matching, name)
		}
	}
	return matching, cobra.ShellCompDirectiveNoFileComp
}

// hostedClusterNames gives a name its namespace only where the name alone would not pick that cluster.
func (o *options) hostedClusterNames(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	cluster, namespace, err := o.connect()
	if err != nil {
		return nil, err
	}
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(hcp.GroupVersionKind)
	if err := cluster.List(ctx, &list); err != nil {
		return nil, err
	}
	planes := make([]hyperv1.HostedControlPlane, len(list.Items))
	for i := range list.Items {
		planes[i].ObjectMeta = list.Items[i].ObjectMeta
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
