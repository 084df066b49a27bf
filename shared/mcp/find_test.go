package mcp_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

func poolSelecting(name string, operator metav1.LabelSelectorOperator, roles ...string) *mcfgv1.MachineConfigPool {
	pool := mco.NewPool(name)
	pool.Spec.MachineConfigSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: mcp.MachineConfigLabelKey, Operator: operator, Values: roles},
	}}
	return pool
}

func TestFault07FindsThePoolThatIsMeant(t *testing.T) {
	f := newBareFixture(t)
	f.create(
		&mcfgv1.MachineConfigPool{Name: "a-no-selectors"},
		poolSelecting("b-all-but", metav1.LabelSelectorOpNotIn, "excluded", "infra"),
		mco.NewPool("infra"), mco.NewPool("worker"),
		poolSelecting("fast", metav1.LabelSelectorOpIn, "worker", "cnf", "rt"), poolSelecting("telco", metav1.LabelSelectorOpIn, "worker", "cnf"),
		poolSelecting("east", metav1.LabelSelectorOpIn, "worker", "gpu"), poolSelecting("west", metav1.LabelSelectorOpIn, "worker", "gpu"),
	)
	for value, pool := range map[string]string{"worker": "worker", "infra": "infra", "cnf": "telco", "rt": "fast"} {
		f.Expect(mcp.FindMCPByMCLabel(f.ctx, f.client, value)).To(HaveField("Name", pool), value)
	}
	f.Expect(mcp.FindMCPByMCLabel(f.ctx, f.client, "excluded")).Error().To(And(MatchError(mcp.ErrNoPool), MatchError(ContainSubstring(`"excluded"`))))
	f.Expect(mcp.FindMCPByMCLabel(f.ctx, f.client, "gpu")).Error().To(And(MatchError(mcp.ErrAmbiguous), MatchError(ContainSubstring("east, west"))))
}

func TestFault08NodeSelectorIsWholeAndStable(t *testing.T) {
	f := newBareFixture(t)
	many, none := mco.NewPool("many"), mco.NewPool("none")
	many.Spec.NodeSelector.MatchLabels["zone"] = "a"
	many.Spec.NodeSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
		{Key: "disk", Operator: metav1.LabelSelectorOpIn, Values: []string{"ssd", "nvme"}}, {Key: "gpu", Operator: metav1.LabelSelectorOpDoesNotExist},
	}
	none.Spec.NodeSelector = nil
	f.create(many, none, mco.NewPool("worker-cnf"))
	f.Expect(mcp.FindNodeSelectorByMCLabel(f.ctx, f.client, "worker-cnf")).To(Equal("node-role.kubernetes.io/worker-cnf="))
	f.Expect(mcp.FindNodeSelectorByMCLabel(f.ctx, f.client, "many")).To(Equal("!gpu,disk in (nvme,ssd),node-role.kubernetes.io/many=,zone=a"))
	f.Expect(mcp.FindNodeSelectorByMCLabel(f.ctx, f.client, "none")).Error().To(MatchError(ContainSubstring("none has no node selector")))
}

func TestGetMachineConfigLabel(t *testing.T) {
	g := NewWithT(t)
	g.Expect(mcp.GetMachineConfigLabel(mco.NewPool("infra"))).To(Equal(map[string]string{"machineconfiguration.openshift.io/role": "infra"}))
	pool := &mcfgv1.MachineConfigPool{Name: "bare"}
	g.Expect(mcp.GetMachineConfigLabel(pool)).To(Equal(map[string]string{mcp.MachineConfigLabelKey: "bare"}))
	pool.Spec.MachineConfigSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": "a"}}
	mcp.GetMachineConfigLabel(pool)["added"] = "by the caller"
	g.Expect(mcp.GetMachineConfigLabel(pool)).To(Equal(map[string]string{"team": "a"}))
}

func TestPoolForNodeFollowsPrecedenceInAnyOrder(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	names := []string{"master", "worker", "infra", "cnf"}
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		pools := []mcfgv1.MachineConfigPool{{}, {Spec: mcfgv1.MachineConfigPoolSpec{NodeSelector: &metav1.LabelSelector{}}}}
		for _, name := range rapid.Permutation(names).Draw(t, "pools") {
			pools = append(pools, *mco.NewPool(name))
		}
		roles := rapid.SliceOfDistinct(rapid.SampledFrom(names), rapid.ID).Draw(t, "roles")
		node := mco.NewNode("node", roles...)
		pool, err := mcp.PoolForNode(pools, node)
		ranked := slices.DeleteFunc([]string{"master", "infra", "cnf", "worker"}, func(name string) bool { return !slices.Contains(roles, name) })
		switch {
		case slices.Contains(roles, "infra") && slices.Contains(roles, "cnf"):
			g.Expect(err).To(MatchError(ContainSubstring("cnf, infra")))
		case len(roles) == 0:
			g.Expect(pool, err).To(BeNil())
		default:
			g.Expect(pool, err).To(HaveField("Name", ranked[0]))
		}
		node.Labels[corev1.LabelOSStable] = "windows"
		g.Expect(mcp.PoolForNode(pools, node)).To(BeNil())
	})
}

func TestDecodeMCYaml(t *testing.T) {
	g := NewWithT(t)
	const clean = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata:\n  name: rt\nspec:\n  kernelType: realtime\n"
	for _, text := range []string{
		clean, "\ufeff# saved on Windows\r\n---\r\n" + strings.ReplaceAll(clean, "\n", "\r\n") + "---\r\n", clean + "  newerField: 1\n",
		`{"apiVersion":"machineconfiguration.openshift.io/v1","kind":"MachineConfig","metadata":{"name":"rt"},"spec":{"kernelType":"realtime"}}`,
	} {
		g.Expect(mcp.DecodeMCYaml(text)).To(And(HaveField("Name", "rt"), HaveField("Spec.KernelType", "realtime")), text)
	}
	for text, cause := range map[string]string{
		"":                      "0 documents",
		clean + "---\n" + clean: "2 documents",
		"a: [":                  "line 1",
		clean + "  fips: 3\n":   "spec.fips",
		"metadata: {name: rt}":  "apiVersion and kind",
		strings.Replace(clean, "MachineConfig\n", "KubeletConfig\n", 1): `"KubeletConfig"`,
		strings.Replace(clean, "/v1", "/v2", 1):                         "/v2",
	} {
		g.Expect(mcp.DecodeMCYaml(text)).Error().To(MatchError(ContainSubstring(cause)))
	}
}
