package presence

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The two operators' names in managedFields. The API server derives stock's from its binary.
const (
	FieldManager      = "nodeworks-numaresources"
	StockFieldManager = "numaresources-operator"
)

// Controlled returns the objects of a list's kind that owner controls, in any namespace.
func Controlled(ctx context.Context, cluster client.Reader, owner client.Object, list client.ObjectList) ([]client.Object, error) {
	if err := cluster.List(ctx, list); err != nil {
		return nil, fmt.Errorf("listing the objects of %s: %w", owner.GetName(), err)
	}
	var controlled []client.Object
	err := meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok && metav1.IsControlledBy(object, owner) {
			controlled = append(controlled, object)
		}
		return nil
	})
	return controlled, err
}

// Superseded returns those of one resource's workloads that run outside the stock operator's namespace
// while one of the same name runs inside. The stock operator never deletes them.
func Superseded(workloads []client.Object, stockNamespace string) []client.Object {
	replaced := map[string]bool{}
	for _, workload := range workloads {
		replaced[workload.GetName()] = replaced[workload.GetName()] || workload.GetNamespace() == stockNamespace
	}
	return slices.DeleteFunc(slices.Clone(workloads), func(workload client.Object) bool {
		return !replaced[workload.GetName()] || workload.GetNamespace() == stockNamespace
	})
}
