package handover_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// machineAPI stands in for machine-api-operator and for its controller's part in the election. The suite in e2e has the real controller.
type machineAPI struct {
	manager, controllers *appsv1.Deployment
	lease                *coordinationv1.Lease
	// wins is how many more times a new pod takes the Lease of the last before ours can.
	wins atomic.Int32
}

func (m *machineAPI) pass(ctx context.Context) error {
	var manager, controllers appsv1.Deployment
	var lease coordinationv1.Lease
	var pods corev1.PodList
	if err := errors.Join(
		cluster.Client.Get(ctx, client.ObjectKeyFromObject(m.manager), &manager), cluster.Client.Get(ctx, client.ObjectKeyFromObject(m.controllers), &controllers),
		cluster.Client.Get(ctx, client.ObjectKeyFromObject(m.lease), &lease), cluster.Client.List(ctx, &pods, client.InNamespace(lease.Namespace)),
	); err != nil {
		return err
	}
	template := controllers.Spec.Template
	switch {
	case len(template.Spec.Containers) == 1 && *manager.Spec.Replicas > 0:
		controllers.Spec.Template = m.controllers.Spec.Template
		return cluster.Client.Update(ctx, &controllers)
	case len(pods.Items) == 0:
		return cluster.Client.Create(ctx, &corev1.Pod{Namespace: lease.Namespace, GenerateName: "stock-", Labels: template.Labels, Spec: template.Spec})
	case len(pods.Items[0].Spec.Containers) != len(template.Spec.Containers):
		return cluster.Client.Delete(ctx, &pods.Items[0])
	}
	self, holder := pods.Items[0].Name+"_id", ptr.Deref(lease.Spec.HolderIdentity, "")
	contends, orphaned := len(template.Spec.Containers) > 1, strings.HasPrefix(holder, "stock-") && holder != self
	switch {
	case contends && (holder == "" || orphaned && m.wins.Add(-1) >= 0):
		lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &self, LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro())}
	case orphaned:
		lease.Spec.LeaseDurationSeconds = new(int32(1)) // in place of two minutes
	default:
		return nil
	}
	return cluster.Client.Update(ctx, &lease)
}

func TestMachineSet(t *testing.T) {
	u := newUser(t)
	const takeover, handback, replace = "takeover machineset", "handback machineset", "takeover machineset --replace-stock"
	u.expectRefusal(takeover, "not installed")
	u.expectRefusal(handback, "there is no stock controller")

	versions, err := testenv.ModuleFile(u.ctx, "github.com/openshift/api", "config/v1/zz_generated.crd-manifests/0000_00_cluster-version-operator_01_clusterversions-Default.crd.yaml")
	u.must(errors.Join(err, cluster.InstallCRDs(versions), sim.InstallCRDs(u.ctx, cluster, sim.Default)))
	stock := &machineAPI{
		manager:     newDeployment(machineset.StockNamespace, "machine-api-operator", "operator"),
		controllers: newDeployment(machineset.StockNamespace, "machine-api-controllers", "machineset-controller", "machine-controller"),
		lease:       &coordinationv1.Lease{ObjectMeta: named(machineset.StockNamespace, machineset.LeaseName)},
	}
	anothers := configv1.ComponentOverride{Group: "apps", Kind: "Deployment", Namespace: "dns", Name: "dns-operator", Unmanaged: true}
	version := &configv1.ClusterVersion{ObjectMeta: named("", "version"), Spec: configv1.ClusterVersionSpec{ClusterID: "local"}}
	u.create(namespaceNamed(machineset.StockNamespace), stock.manager, stock.controllers, stock.lease, version)
	u.rollOut(machineset.StockNamespace)
	u.keep(stock.pass)
	holder := func() string { return ptr.Deref(current(u, stock.lease).Spec.HolderIdentity, "") }
	u.Eventually(holder).Should(HavePrefix("stock-"))
	ours := u.install("machineset", nil)

	t.Log("It refuses an operator that would not scale.")
	u.setBroken(ours, true)
	u.expectRefusal(takeover, "has no ready pod")
	u.setBroken(ours, false)
	_, err = cluster.Kubectl(u.ctx, "set", "env", "--namespace", ours.Namespace, "deployment/"+ours.Name, "NODEWORKS_OBSERVE_ONLY=true")
	u.must(err)
	u.expectRefusal(takeover, "--observe-only")
	_, err = cluster.Kubectl(u.ctx, "set", "env", "--namespace", ours.Namespace, "deployment/"+ours.Name, "NODEWORKS_OBSERVE_ONLY-")
	u.must(err)
	u.patch(ours, `{"spec":{"template":{"spec":{"containers":[{"name":"operator","image":"localhost/ours","args":["-health-addr=:1","-namespace=other"]}]}}}}`)
	u.expectRefusal(takeover, "keep it from contending")
	u.patch(ours, `{"spec":{"template":{"spec":{"containers":[{"name":"operator","image":"localhost/ours"}]}}}}`)

	t.Log("It waits for an operator that is only starting, until it is interrupted.")
	u.setBroken(ours, true)
	unavailableSince := func(since time.Time) {
		u.Eventually(func() int64 { return current(u, ours).Status.ObservedGeneration }).Should(Equal(current(u, ours).Generation))
		u.must(cluster.Client.Status().Patch(u.ctx, ours.DeepCopy(),
			testenv.MergePatch(`{"status":{"conditions":[{"type":"Available","status":"False","lastTransitionTime":%q}]}}`, since.Format(time.RFC3339))))
	}
	unavailableSince(time.Now().Add(-time.Hour))
	u.expectRefusal(takeover, "has no ready pod")
	unavailableSince(time.Now())
	u.Expect(u.interrupted(takeover, "Go ahead?")).To(And(exits(cli.ExitFailed, "1. Wait for a ready pod", "interrupt"), writesNothing))
	u.Expect(u.interrupted(takeover+" --yes", "has no ready pod")).To(And(exits(cli.ExitFailed, "step 1: interrupt", "Run takeover again"), writesNothing))
	u.setBroken(ours, false)

	t.Log("It stops deleting stock's pod when each next one wins the Lease.")
	stock.wins.Store(3)
	u.Expect(u.run(takeover + " --yes")).To(And(exits(cli.ExitFailed, "stock has won the Lease 3 times"), HaveField("Writes", 3)))

	t.Log("Sharing the Lease, which stock's next pod wins once.")
	preview := u.run(takeover + " --dry-run -o json")
	u.Expect(preview).To(And(exits(0), writesNothing))
	var plan struct {
		Result   string
		Warnings []string
	}
	u.must(json.Unmarshal([]byte(preview.Stdout), &plan))
	u.Expect(plan).To(And(HaveField("Result", "Planned"), HaveField("Warnings", ConsistOf(ContainSubstring("No MachineSet is scaled")))))
	stock.wins.Store(1)
	u.Expect(u.answering("yes\n", takeover)).To(And(exits(0, "Done"), HaveField("Writes", 2)))
	u.Expect(holder()).To(Satisfy(operator.IsOurHolder))
	u.Expect(u.run(takeover)).To(And(exits(0, "Nothing to do"), writesNothing))

	t.Log("Handing back under OLM stops ours where OLM takes its Deployment from.")
	u.setBroken(stock.controllers, true)
	u.expectRefusal(handback, "has no ready pod")
	u.setBroken(stock.controllers, false)
	csv := &olm.ClusterServiceVersion{ObjectMeta: named(ours.Namespace, "nodeworks-machineset.v1")}
	u.must(putUnderOLM(u.ctx, csv.Name, current(u, ours)))
	replicas := func() []int32 {
		return []int32{*current(u, ours).Spec.Replicas, *current(u, csv).Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Replicas}
	}
	// Between the two steps that stop ours, someone takes back the first.
	u.proxy.Inject(faultproxy.On("patch", "deployments").Nth(1), faultproxy.Before(func(ctx context.Context) {
		_ = cluster.Client.Patch(ctx, csv.DeepCopy(), client.RawPatch(types.JSONPatchType,
			[]byte(`[{"op":"replace","path":"/spec/install/spec/deployments/0/spec/replicas","value":2}]`)))
	}))
	u.Expect(u.run(handback + " --yes")).To(exits(cli.ExitFailed, "step 1 was undone by someone else"))
	u.patch(ours, `{"spec":{"replicas":2}}`)
	u.move(handback)
	u.Expect(holder()).To(HavePrefix("stock-"))
	u.Expect(replicas()).To(HaveEach(BeZero()))

	t.Log("Replacing stock starts ours again, and loses no override that another adds meanwhile.")
	u.proxy.Inject(faultproxy.On("patch", "clusterversions").Nth(2), faultproxy.Before(func(ctx context.Context) {
		_ = cluster.Client.Patch(ctx, version.DeepCopy(), testenv.MergePatch(`{"spec":{"overrides":[{"group":"apps","kind":"Deployment","namespace":"dns","name":"dns-operator","unmanaged":true}]}}`))
	}))
	u.Expect(u.cutOff(replace, 2)).To(exits(cli.ExitFailed, "cut off"))
	u.Expect(u.cutOff(replace, 2)).To(exits(cli.ExitFailed, "cut off"))
	u.move(replace, "webhooks stop")
	u.Expect(holder()).To(Satisfy(operator.IsOurHolder))
	u.Expect(replicas()).To(HaveEach(BeEquivalentTo(2)))
	u.Expect(current(u, version).Spec.Overrides).To(ConsistOf(anothers, HaveField("Name", stock.manager.Name)))
	u.Expect(current(u, stock.controllers).Spec.Template.Spec.Containers).To(ConsistOf(HaveField("Name", "machine-controller")))

	t.Log("Handing back with ours gone.")
	u.must(cluster.Client.Delete(u.ctx, ours))
	u.move(handback)
	u.Expect(holder()).To(HavePrefix("stock-"))
	u.Expect(current(u, version)).To(And(HaveField("Spec.Overrides", ConsistOf(anothers)), HaveField("Annotations", BeEmpty())))
	u.Expect(current(u, stock.manager)).To(And(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(1))), HaveField("Annotations", BeEmpty())))

	t.Log("Handing back after the manual steps, which leave no record.")
	byHand := current(u, version)
	byHand.Spec.Overrides = append(byHand.Spec.Overrides, configv1.ComponentOverride{Group: "apps", Kind: "Deployment", Namespace: machineset.StockNamespace, Name: stock.manager.Name, Unmanaged: true})
	u.must(cluster.Client.Update(u.ctx, byHand))
	u.patch(stock.manager, `{"spec":{"replicas":0}}`)
	u.Eventually(func() int32 { return current(u, stock.manager).Status.Replicas }).Should(BeZero())
	u.patch(stock.controllers, `{"spec":{"template":{"spec":{"containers":[{"name":"machine-controller","image":"localhost/stock"}]}}}}`)
	u.patch(stock.lease, `{"spec":{"holderIdentity":""}}`)
	u.move(handback)
	u.Expect(current(u, version).Spec.Overrides).To(ConsistOf(anothers))
	u.Expect(u.proxy.Requests(faultproxy.WritesTo("machines", "machinesets"))).To(BeEmpty())
}
