package operand

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// Problems returns what needs a person among a resource's conditions.
func Problems(conditions []metav1.Condition) []operator.Problem {
	degraded := meta.FindStatusCondition(conditions, numav1.ConditionDegraded)
	if degraded == nil || degraded.Status != metav1.ConditionTrue {
		return nil
	}
	return []operator.Problem{{Condition: degraded.Type, Reason: degraded.Reason}}
}
