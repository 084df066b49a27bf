package machineset_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	operator "github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/tools/internal/pluginrun"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/machineset"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{AddToScheme: sim.Kinds}, func(started *testenv.Cluster) error {
		cluster = started
		ctx := context.Background()
		return errors.Join(sim.InstallCRDs(ctx, cluster, sim.TechPreview), cluster.Install(ctx, sim.Manifests),
			cluster.Client.Create(ctx, &corev1.Namespace{Name: operator.StockNamespace}))
	})
}

// A site is one set, and a proxy through which the plugin must write nothing.
type site struct {
	*WithT
	t          *testing.T
	set        *machinev1.MachineSet
	proxy      *faultproxy.Proxy
	kubeconfig string
}

func newSite(t *testing.T, namespace string, replicas int32, edit func(*machinev1.MachineSetSpec)) *site {
	t.Helper()
	s := &site{WithT: NewWithT(t), t: t}
	sample, err := sim.Sample()
	s.Expect(err).NotTo(HaveOccurred())
	s.set = sim.NewSet(sample, namespace, "workers", replicas)
	edit(&s.set.Spec)
	s.Expect(cluster.Client.Create(t.Context(), s.set)).To(Succeed())
	s.proxy, err = faultproxy.Start(cluster.Config)
	s.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		s.proxy.Close()
		s.Expect(s.proxy.Count(faultproxy.Any)).To(BeNumerically(">", 0))
		s.Expect(s.proxy.Requests(faultproxy.Writes)).To(BeEmpty())
	})
	s.kubeconfig, err = cluster.WriteKubeconfig(s.proxy.Config(), "")
	s.Expect(err).NotTo(HaveOccurred())
	return s
}

func asItIs(*machinev1.MachineSetSpec) {}

// addMachines adds six Machines, of which each of the last four has its own reason to go early.
func (s *site) addMachines() {
	ctx := s.t.Context()
	for _, name := range []string{"a-healthy", "b-orphan", "c-not-ready", "d-no-node", "e-failed", "f-marked"} {
		machine, node := sim.NewMember(s.set, name), sim.NewNode(s.set.Namespace+"-"+name)
		if name == "b-orphan" {
			machine.OwnerReferences, machine.Annotations = nil, map[string]string{planner.DeleteAnnotation: ""}
		}
		s.Expect(cluster.Client.Create(ctx, machine)).To(Succeed())
		if name != "d-no-node" {
			s.Expect(sim.Provision(ctx, cluster.Client, machine, node)).To(Succeed())
		}
		switch name {
		case "c-not-ready":
			s.Expect(sim.SetReady(ctx, cluster.Client, node.Name, corev1.ConditionFalse)).To(Succeed())
		case "e-failed":
			machine.Status.ErrorMessage = new("no capacity")
			s.Expect(cluster.Client.Status().Update(ctx, machine)).To(Succeed())
		case "f-marked":
			s.Expect(sim.Mark(ctx, cluster.Client, machine)).To(Succeed())
		}
	}
}

func (s *site) run(code int, args ...string) pluginrun.Result {
	s.t.Helper()
	result, err := pluginrun.Run(s.t.Context(), s.kubeconfig, args...)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(result.Code).To(Equal(code), result.Stdout+result.Stderr)
	return result
}

func (s *site) plan(code int, replicas int32, more ...string) pluginrun.Result {
	s.t.Helper()
	return s.run(code, append([]string{"machineset", "plan", s.set.Name, "-n", s.set.Namespace, fmt.Sprint("--replicas=", replicas)}, more...)...)
}

func (s *site) machines() []string {
	var list machinev1.MachineList
	s.Expect(cluster.Client.List(s.t.Context(), &list, client.InNamespace(s.set.Namespace))).To(Succeed())
	var names []string
	for _, machine := range list.Items {
		names = append(names, machine.Name)
	}
	return names
}

func TestThePlanIsWhatTheOperatorThenDoes(t *testing.T) {
	for _, policy := range []string{"Random", "Newest", "Oldest"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, cluster.NewNamespace(t), 6, func(spec *machinev1.MachineSetSpec) { spec.DeletePolicy = policy })
			s.addMachines()
			account, err := sim.OperatorConfig(t.Context(), cluster)
			s.Expect(err).NotTo(HaveOccurred())
			command, err := sim.Ours(cluster, account, "--namespace="+s.set.Namespace, "--leader-elect=false")
			s.Expect(err).NotTo(HaveOccurred())
			cluster.StartForTest(t, command)

			for _, replicas := range []int32{5, 3, 2, 4} {
				var report machineset.Report
				s.Expect(json.Unmarshal([]byte(s.plan(0, replicas, "-o", "json").Stdout), &report)).To(Succeed())
				survivors := sets.New(s.machines()...)
				for _, deletion := range report.Delete {
					survivors.Delete(deletion.Machine)
				}
				s.Expect(survivors.Len() + report.Create).To(BeEquivalentTo(replicas))
				s.Expect(sim.Scale(t.Context(), cluster.Client, s.set, replicas)).To(Succeed())
				s.Eventually(s.machines).Should(HaveLen(int(replicas)))
				s.Expect(s.machines()).To(ContainElements(sets.List(survivors)))
			}
		})
	}
}

func TestThePlanGivesTheOrderAndItsReasons(t *testing.T) {
	s := newSite(t, operator.StockNamespace, 5, asItIs)
	s.addMachines()
	s.Expect(s.run(0, "machineset", "plan", "workers", "--replicas=1").Stdout).To(Equal(`MachineSet openshift-machine-api/workers would go from 5 to 1 Machines.
  adopt   b-orphan     matches the selector, and has no controller
  delete  f-marked     marked for deletion  Node: openshift-machine-api-f-marked
  delete  e-failed     failed               Node: openshift-machine-api-e-failed
  delete  d-no-node    no Node              Node: none
  delete  c-not-ready  Node not Ready       Node: openshift-machine-api-c-not-ready
  delete  a-healthy    first by name        Node: openshift-machine-api-a-healthy
b-orphan has a delete annotation with an empty value, which marks nothing.
`))
	s.Expect(s.plan(0, 8).Stdout).To(MatchRegexp(`create +2 named workers-\*`))
	s.Expect(strings.Fields(s.run(0, "__complete", "machineset", "plan", "w").Stdout)).To(Equal([]string{"workers", ":4"}))

	s.proxy.Inject(faultproxy.On("list", "nodes"), faultproxy.Refuse(apierrors.NewForbidden(schema.GroupResource{Resource: "nodes"}, "", errors.New("no role"))))
	s.Expect(s.plan(cli.ExitIncomplete, 1).Stdout).To(And(ContainSubstring("Could not read nodes"), Not(ContainSubstring("not Ready"))))
	s.plan(0, 8)
}

func TestASetThatTheOperatorLeavesAloneHasNoPlan(t *testing.T) {
	for why, edit := range map[string]func(*machinev1.MachineSetSpec){
		"authoritativeAPI is not MachineAPI": func(spec *machinev1.MachineSetSpec) { spec.AuthoritativeAPI = machinev1.MachineAuthorityClusterAPI },
		"must match the selector":            func(spec *machinev1.MachineSetSpec) { spec.Template.Labels[sim.SetLabel] = "other" },
	} {
		s := newSite(t, cluster.NewNamespace(t), 1, edit)
		s.Expect(s.plan(cli.ExitNo, 3).Stdout).To(And(ContainSubstring("would be left alone"), ContainSubstring(why)))
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	s := newSite(t, cluster.NewNamespace(t), 1, asItIs)
	s.Expect(s.plan(cli.ExitFailed, -1).Stderr).To(ContainSubstring("--replicas is -1"))
	s.Expect(s.run(cli.ExitFailed, "machineset", "plan", "workers").Stderr).To(ContainSubstring(`"replicas" not set`))
	s.Expect(s.run(cli.ExitFailed, "machineset", "plna").Stderr).To(ContainSubstring(`unknown command "plna"`))
	s.Expect(s.run(cli.ExitFailed, "machineset", "plan", "nobody", "--replicas=1").Stderr).To(
		ContainSubstring(`no MachineSet "nobody" in namespace default or openshift-machine-api`))
}
