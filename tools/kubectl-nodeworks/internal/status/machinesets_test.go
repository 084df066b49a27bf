package status_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/status"
)

const workers = "MachineSet openshift-machine-api/workers"

func TestFromAnEmptyClusterToMachineSetsUnderEitherController(t *testing.T) {
	f := setup(t, testenv.Options{AddToScheme: sim.Kinds})
	f.anEmptyClusterIsHealthy()
	f.badInputIsAnError()
	f.anInstallationIsFoundHoweverItWasMade()
	set := f.ourControllersConditionsAreShown()
	f.whatIsForbiddenIsNamed()
	f.theLeaseSaysWhoLeads(set)
}

func (f *fixture) anEmptyClusterIsHealthy() {
	f.Expect(f.status()).To(And(HaveField("Code", 0), HaveField("Stderr", ""), HaveField("Stdout", And(
		MatchRegexp(`machineset +no +- +- +nobody`), MatchRegexp("Not in this cluster: .*MachineSets"), HaveSuffix("Everything is healthy.\n")))))
	var report status.Report
	f.Expect(yaml.UnmarshalStrict([]byte(f.status("-o", "yaml").Stdout), &report)).To(Succeed())
	f.Expect(report).To(Equal(f.report()))
	f.Expect(report.Operators).To(And(HaveLen(4), HaveEach(HaveField("Installed", HaveValue(BeFalse())))))
}

func (f *fixture) badInputIsAnError() {
	failure := func(text string) OmegaMatcher {
		return And(HaveField("Code", 1), HaveField("Stdout", ""), HaveField("Stderr", ContainSubstring(text)))
	}
	f.Expect(f.status("--hosted-cluster=demo")).To(failure(`no hosted cluster is named "demo"`))
	f.Expect(f.status("--guest-kubeconfig=" + f.Kubeconfig)).To(failure("needs --hosted-cluster"))
	stranger := rest.AnonymousClientConfig(f.Config)
	stranger.BearerToken = "expired"
	kubeconfig, err := f.WriteKubeconfig(stranger, "")
	f.Expect(err).NotTo(HaveOccurred())
	f.Expect(f.status("--kubeconfig=" + kubeconfig)).To(failure("reaching the cluster"))
}

func (f *fixture) anInstallationIsFoundHoweverItWasMade() {
	f.Expect(f.Install(f.t.Context(), sim.Manifests)).To(Succeed())
	report := f.report()
	f.Expect(report.Operators[0].Installations).To(ConsistOf(installed.Installation{
		Namespace: sim.OperatorNamespace, Deployment: sim.OperatorName, Method: installed.File,
		Version: "0.0.0-devel", Image: "localhost/nodeworks/machineset:0.0.0-devel", Replicas: 2,
	}))
	f.Expect(report.Unhealthy).To(ConsistOf(
		finding("Deployment nodeworks-machineset/machineset-operator", "PodsNotReady", "0 of the operator's 2", "describe pods"),
		finding("Operator machineset", "NoLeader", "no operator has taken a Lease", "read the log")))
	f.Expect(report.Unread).To(ConsistOf(plugin.Gap{What: "MachineSets", Cause: plugin.NoCRD}))

	const digest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	moved := deploymentNamed(metav1.NamespaceDefault, "renamed")
	moved.Labels = map[string]string{"app.kubernetes.io/name": sim.OperatorName, "app.kubernetes.io/part-of": "nodeworks"}
	moved.Spec.Template.Spec.Containers[0].Image = "localhost:5000/machineset@" + digest
	f.create(moved)
	f.Expect(f.status().Stdout).To(MatchRegexp(`machineset +default \(File\) +sha256:0123456789ab +0/1`))
	f.patch(moved, "metadata: {labels: {app.kubernetes.io/version: 1.2.2}}")
	f.Expect(f.status().Stdout).To(MatchRegexp(`machineset +default \(File\) +1.2.2 `))
	f.patch(moved, "metadata: {ownerReferences: [{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: nodeworks-machineset.v1.2.3, uid: u}]}")
	f.Expect(f.status().Stdout).To(MatchRegexp(`machineset +default \(OLM\) +1.2.3 `))
	f.Expect(f.Client.Delete(f.t.Context(), moved)).To(Succeed())
	f.setReady(sim.OperatorNamespace, sim.OperatorName, 2)
}

func (f *fixture) ourControllersConditionsAreShown() *machinev1.MachineSet {
	ctx := f.t.Context()
	f.Expect(sim.InstallCRDs(ctx, f.Cluster, sim.Default)).To(Succeed())
	sample, err := sim.Sample()
	f.Expect(err).NotTo(HaveOccurred())
	set := sim.NewSet(sample, machineset.StockNamespace, "workers", 1)
	f.create(namespaceNamed(machineset.StockNamespace), set)
	f.Expect(f.unhealthy()).To(ContainElement(finding(workers, "NotObserved", "no operator has reported", "an operator leads")))

	operator := f.startOperator(installed.MachineSet, nil)
	f.Eventually(f.unhealthy).Should(ConsistOf(finding(workers, "MachinesNotReady", "1 wanted, 1 there, 0 with a ready Node", sim.SetLabel+"=workers")))
	var machines machinev1.MachineList
	f.Expect(f.Client.List(ctx, &machines)).To(Succeed())
	machine := &machines.Items[0]
	f.Expect(sim.Provision(ctx, f.Client, machine, sim.NewNode("node"))).To(Succeed())
	f.Eventually(f.unhealthy).Should(BeEmpty())
	f.Expect(f.status()).To(And(HaveField("Code", 0), HaveField("Stdout", MatchRegexp(`machineset +nodeworks-machineset \(File\) +0.0.0-devel +2/2 +ours`))))

	invalid := sim.NewSet(sample, machineset.StockNamespace, "invalid", 0)
	invalid.Spec.Template.Labels[sim.SetLabel] = "other"
	f.create(invalid)
	f.patchStatus(machine, `status: {phase: Failed, errorMessage: "no capacity\e[2J"}`)
	f.Eventually(f.unhealthy).Should(ConsistOf(
		finding("MachineSet openshift-machine-api/invalid", "InvalidConfiguration", "spec.template.metadata.labels", "Correct the field"),
		finding(workers, "MachinesFailed", machine.Name+" (no capacity", "Delete the Machines named")))
	f.Expect(f.status().Stdout).To(And(ContainSubstring(workers+": MachinesFailed\n"), ContainSubstring("    Fix: Delete"), Not(ContainSubstring("\x1b"))))
	f.Expect(f.report("-n", metav1.NamespaceDefault).Verdict).To(Equal(status.Healthy))
	f.Expect(f.Client.Delete(ctx, invalid)).To(Succeed())
	operator.Kill()
	return set
}

func (f *fixture) whatIsForbiddenIsNamed() {
	f.create(
		&rbacv1.ClusterRole{Name: "sets", Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{machinev1.GroupName}, Resources: []string{"machinesets"}, Verbs: []string{"list"}},
		}},
		&rbacv1.ClusterRoleBinding{
			Name: "sets", RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "sets"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "viewer"}},
		})
	f.Eventually(f.report).WithArguments("--as=viewer").Should(HaveField("Unhealthy", ConsistOf(HaveField("Reason", "MachinesFailed"))))
	report := f.report("--as=viewer", "-n", metav1.NamespaceDefault)
	f.Expect(report.Verdict).To(Equal(status.Incomplete))
	f.Expect(report.Operators).To(HaveEach(And(HaveField("Installed", BeNil()), HaveField("Lead.Leader", installed.Unknown))))
	f.Expect(f.status("--as=viewer").Stdout).To(MatchRegexp(`Could not read:(\n.*)*\n  the operators' Deployments: .*forbidden`))
}

func (f *fixture) theLeaseSaysWhoLeads(set *machinev1.MachineSet) {
	lease := &coordinationv1.Lease{Namespace: machineset.StockNamespace, Name: machineset.LeaseName}
	renew := func(ago time.Duration) {
		f.patch(lease, "spec: {renewTime: %q, leaseDurationSeconds: 600}", time.Now().Add(-ago).UTC().Format(metav1.RFC3339Micro))
	}
	renew(time.Hour)
	f.Expect(f.unhealthy()).To(ContainElement(finding("Operator machineset", "NoLeader", "expired 50m ago", "")))

	f.patch(lease, "spec: {holderIdentity: machine-api-controllers-0_1}")
	renew(0)
	f.Expect(f.operator(installed.MachineSet).Leader).To(Equal(installed.Stock))
	f.Expect(f.unhealthy()).To(BeEmpty(), "a condition that stock would never clear is not a fault")
	f.Expect(sim.Scale(f.t.Context(), f.Client, set, 2)).To(Succeed())
	f.Expect(f.unhealthy()).To(ConsistOf(finding(workers, "NotObserved", "of generation 1, but its spec is at 2", "")))
}
