package operator_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func TestAProblemHasASeriesOnlyWhileItLasts(t *testing.T) {
	g := NewWithT(t)
	here, there := operator.Problems{Kind: "Set", Namespace: "here"}, operator.Problems{Kind: "Set", Namespace: "there"}
	old, newer := operator.Problem{Condition: "Ready", Reason: "Old"}, operator.Problem{Condition: "Ready", Reason: "New"}
	here.Set("a", old)
	here.Set("a", newer)
	here.Set("b", old)
	here.Set("b")
	there.Set("a", old)
	there.SetAll(map[string][]operator.Problem{"c": {old}})
	g.Expect(testenv.Samples("nodeworks_problem")).To(ConsistOf(
		`nodeworks_problem{condition="Ready",kind="Set",name="a",object_namespace="here",reason="New"} 1`,
		`nodeworks_problem{condition="Ready",kind="Set",name="c",object_namespace="there",reason="Old"} 1`,
	))

	here.Set("a")
	there.SetAll(nil)
	g.Expect(testenv.Samples("nodeworks_problem")).To(BeEmpty())
}
