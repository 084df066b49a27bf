package rte_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"pgregory.net/rapid"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// runsOn returns the pools whose pods the scheduler's own matcher lets onto a node.
func runsOn(g Gomega, daemonSets map[string]*appsv1.DaemonSet, nodeLabels map[string]string) []string {
	var pools []string
	for pool, daemonSet := range daemonSets {
		fits, err := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: daemonSet.Spec.Template.Spec}).
			Match(&corev1.Node{Labels: nodeLabels})
		g.Expect(err).NotTo(HaveOccurred())
		if fits {
			pools = append(pools, pool)
		}
	}
	return pools
}

func TestFault16EachNodeGetsTheExporterOfItsOwnPool(t *testing.T) {
	keys, values := rapid.SampledFrom([]string{"a", "b", "c"}), rapid.SampledFrom([]string{"", "x", "y"})
	expression := rapid.Custom(func(t *rapid.T) metav1.LabelSelectorRequirement {
		e := metav1.LabelSelectorRequirement{
			Key: keys.Draw(t, "key"), Operator: rapid.SampledFrom([]metav1.LabelSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist"}).Draw(t, "operator"),
		}
		if e.Operator == "In" || e.Operator == "NotIn" {
			e.Values = rapid.SliceOfN(values, 1, 2).Draw(t, "values")
		}
		return e
	})
	selectors := rapid.Custom(func(t *rapid.T) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: rapid.MapOfN(keys, values, 0, 2).Draw(t, "labels"), MatchExpressions: rapid.SliceOfN(expression, 0, 2).Draw(t, "expressions")}
	}).Filter(func(s *metav1.LabelSelector) bool { return len(s.MatchLabels)+len(s.MatchExpressions) > 0 })
	byRank := []string{"master", "cnf", "infra", "worker"}

	rapid.Check(t, func(rt *rapid.T) {
		g := NewWithT(rt)
		nodesOf := rapid.MapOfN(rapid.SampledFrom(byRank), selectors, 1, 4).Draw(rt, "pools")
		var pools []rte.Pool
		for _, name := range rapid.Permutation(byRank).Draw(rt, "order") {
			if nodesOf[name] != nil {
				pools = append(pools, rte.Pool{Name: name, Nodes: nodesOf[name]})
			}
		}
		q := query(g, platform.Kubernetes, pools...)
		daemonSets := daemonSetsOf(rte.FromClient(t.Context(), emptyCluster, q).State(q.Manifests, nil))
		g.Expect(daemonSets).To(HaveLen(len(pools)))

		for _, node := range rapid.SliceOfN(rapid.MapOf(keys, values), 20, 20).Draw(rt, "nodes") {
			first := slices.IndexFunc(byRank, func(name string) bool {
				selector, err := metav1.LabelSelectorAsSelector(nodesOf[name])
				return err == nil && selector.Matches(labels.Set(node))
			})
			if first < 0 {
				g.Expect(runsOn(g, daemonSets, node)).To(BeEmpty())
			} else {
				g.Expect(runsOn(g, daemonSets, node)).To(ConsistOf(byRank[first]))
			}
			node[corev1.LabelOSStable] = "windows"
			g.Expect(runsOn(g, daemonSets, node)).To(BeEmpty())
		}
	})
}

func TestManyPoolsAreKeptApartWhereTheyMeet(t *testing.T) {
	g := NewWithT(t)
	var pools []rte.Pool
	all := map[string]string{}
	for i := range 20 {
		own := map[string]string{fmt.Sprint("role", i): "", fmt.Sprint("rack", i): ""}
		pools = append(pools, rte.Pool{Name: fmt.Sprintf("p%02d", i), Nodes: &metav1.LabelSelector{MatchLabels: own}})
		all = labels.Merge(all, own)
	}
	shared := labels.Merge(pools[3].Nodes.MatchLabels, pools[19].Nodes.MatchLabels)
	q := query(g, platform.Kubernetes, pools...)
	q.Nodes = []corev1.Node{{Labels: shared}}

	daemonSets := daemonSetsOf(rte.FromClient(t.Context(), emptyCluster, q).State(q.Manifests, nil))
	g.Expect(daemonSets).To(HaveLen(20))
	g.Expect(runsOn(g, daemonSets, shared)).To(ConsistOf("p03"))
	g.Expect(runsOn(g, daemonSets, pools[19].Nodes.MatchLabels)).To(ConsistOf("p19"))

	q.Nodes[0].Labels = all
	states := rte.FromClient(t.Context(), emptyCluster, q).State(q.Manifests, nil)
	g.Expect(states[len(states)-1].UpdateError).To(MatchError(ContainSubstring("p19 shares nodes with 19 other pools")))
}
