package rte_test

import (
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"sigs.k8s.io/yaml"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
)

func findTrees(g Gomega, source rte.PoolSource, text string) ([]rte.Tree, error) {
	var groups []numav1.NodeGroup
	g.Expect(yaml.UnmarshalStrict([]byte(text), &groups)).To(Succeed())
	source.MachineConfigPools = []mcfgv1.MachineConfigPool{*machineConfigPool("b"), *machineConfigPool("a")}
	return rte.FindTrees(groups, source)
}

func TestFindTreesNamesTheFieldAtFault(t *testing.T) {
	const selectsA = "machineConfigPoolSelector: {matchLabels: {pool: a}}"
	for _, c := range []struct {
		on           platform.Platform
		groups, want string
	}{
		{platform.OpenShift, "[{}]", "[0]: set exactly one"},
		{platform.OpenShift, "[{poolName: a, " + selectsA + "}]", "[0]: set exactly one"},
		{platform.HyperShift, "[{poolName: ''}]", "[0]: poolName is empty"},
		{platform.HyperShift, "[{poolName: a}, {poolName: a}]", "[1]: pool a is in spec.nodeGroups[0] too"},
		{platform.OpenShift, "[{" + selectsA + "}, {" + selectsA + "}]", "[1]: pool a is in"},
		{platform.OpenShift, "[{poolName: a}, {" + selectsA + "}]", "[1]: pool a is in"},
		{platform.OpenShift, "[{machineConfigPoolSelector: {matchExpressions: [{key: k, operator: Near}]}}]", "[0]: machineConfigPoolSelector: "},
		{platform.OpenShift, "[{machineConfigPoolSelector: {matchLabels: {pool: c}}}]", `"pool=c" matches the labels of no`},
		{platform.OpenShift, "[{poolName: c}]", `no MachineConfigPool "c"`},
		{platform.HyperShift, "[{" + selectsA + "}]", "platform is HyperShift; use poolName"},
		{platform.Kubernetes, "[{" + selectsA + "}]", "platform is Kubernetes; use poolName"},
		{platform.Kubernetes, "[{poolName: 'a b'}]", "cannot be part of a node label"},
		{platform.Kubernetes, "[{poolName: a, annotations: {a: v, b: v, c: v, d: v, e: v, f: v, g: v, h: v, i: v}}]", "annotations has 9 entries"},
		{platform.Kubernetes, "[{poolName: a, config: {infoRefreshPeriod: '10'}}]", `config.infoRefreshPeriod: "10" is not`},
		{platform.Kubernetes, "[{poolName: a, config: {infoRefreshPeriod: -1s}}]", `config.infoRefreshPeriod: "-1s" is not`},
	} {
		g := NewWithT(t)
		_, err := findTrees(g, rte.PoolSource{Platform: c.on}, c.groups)
		g.Expect(err).To(MatchError(ContainSubstring(c.want)), c.groups)
	}
}

func TestPoolNamePicksNodesOnEachPlatform(t *testing.T) {
	g := NewWithT(t)
	for want, source := range map[string]rte.PoolSource{
		"role/a=":                            {Platform: platform.OpenShift},
		"hypershift.openshift.io/nodePool=a": {Platform: platform.HyperShift},
		"node-role.kubernetes.io/a":          {Platform: platform.Kubernetes},
		"example.com/pool=a":                 {Platform: platform.Kubernetes, Label: "example.com/pool"},
	} {
		trees, err := findTrees(g, source, "[{poolName: a}]")
		g.Expect(err).NotTo(HaveOccurred())
		selector, err := trees[0].Pools[0].Selector()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(selector.String()).To(Equal(want))
	}
}
