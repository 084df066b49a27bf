package render

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// Deployments returns those with a name, in any namespace.
func (d *Diff) Deployments(ctx context.Context, name string) ([]appsv1.Deployment, error) {
	var list appsv1.DeploymentList
	if err := d.Reader.List(ctx, &list, client.MatchingFields{metav1.ObjectNameField: name}); err != nil {
		return nil, fmt.Errorf("looking for Deployment %s: %w", name, err)
	}
	return list.Items, nil
}

// Getenv returns a look-up in the environment of the installed operator. It takes the place of the
// user's own, whose proxy or $NAMESPACE would show as a difference.
func (d *Diff) Getenv(installed workload.Program) func(name string) string {
	return func(name string) string {
		if installed.Borrows(name) {
			d.Warn("%s counts as unset, because Deployment %s/%s takes it from another object", name, installed.Namespace, installed.Name)
		}
		return installed.Getenv(name)
	}
}
