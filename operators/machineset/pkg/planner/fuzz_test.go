package planner_test

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/node"
)

func FuzzPlan(f *testing.F) {
	const template = `"template":{"metadata":{"labels":{"a":"b"}}}`
	f.Add(`{"replicas":1,"deletePolicy":"Oldest","minReadySeconds":2147483647,"selector":{"matchLabels":{"a":"b"}},`+template+`}`, uint8(3))
	f.Add(`{"replicas":2147483647,"selector":{"matchLabels":{"a":"b,c"}},`+template+`}`, uint8(0))
	f.Add(`{"replicas":5,"selector":{"matchExpressions":[{"key":"a","operator":"In","values":["","b"]},{"key":"c","operator":"DoesNotExist"}]},`+template+`}`, uint8(1))
	f.Add(`{"replicas":0,"selector":{"matchExpressions":[{"key":"in","operator":"NotIn","values":["notin"]}]}}`, uint8(2))
	f.Fuzz(func(t *testing.T, spec string, count uint8) {
		set := &machinev1.MachineSet{UID: "set"}
		if json.Unmarshal([]byte(spec), &set.Spec) != nil {
			t.Skip()
		}
		var machines []*machinev1.Machine
		for i := range count {
			machines = append(machines, &machinev1.Machine{
				Name: fmt.Sprint(i), Labels: set.Spec.Template.Labels, OwnerReferences: []metav1.OwnerReference{{UID: set.UID, Controller: new(true)}},
			})
		}
		g := NewWithT(t)
		plan, err := planner.New(set, machines, func(string) node.Readiness { return node.Readiness{} })
		if err != nil {
			g.Expect(err).To(MatchError(HavePrefix("spec.")))
			return
		}
		g.Expect(len(machines) + plan.Create - len(plan.Delete)).To(BeEquivalentTo(*set.Spec.Replicas))
		g.Expect(plan.Create).To(BeNumerically("<=", planner.MaxReplicas))

		// The selector reaches the API server, and the autoscaler, as text.
		sent, err := labels.Parse(plan.Selector.String())
		g.Expect(err).NotTo(HaveOccurred())
		for _, others := range []labels.Set{set.Spec.Template.Labels, nil, {"a": ""}, {"a": "b", "c": "d"}} {
			g.Expect(sent.Matches(others)).To(Equal(plan.Selector.Matches(others)), "%s on %v", sent, others)
		}
	})
}
