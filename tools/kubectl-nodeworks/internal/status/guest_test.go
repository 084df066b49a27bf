package status_test

import (
	"encoding/base64"
	"net"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/status"
)

const (
	planeNamespace = "clusters-demo"
	inDemo         = " in clusters/demo"
	withDemo       = "--hosted-cluster=demo"
)

type hostedFixture struct {
	*fixture
	hosted *sim.HostedCluster
}

func setupHosted(t *testing.T) hostedFixture {
	t.Helper()
	f, ctx := setup(t, testenv.Options{AddToScheme: sim.Kinds}), t.Context()
	f.Expect(hypershift.Install(ctx, f.Cluster)).To(Succeed())
	f.create(namespaceNamed(planeNamespace))
	hosted := &sim.HostedCluster{Management: f.Cluster, Namespace: planeNamespace}
	var err error
	hosted.Outside, err = sim.StartOutside()
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(hosted.Close)
	hosted.Guest, err = sim.StartGuest(ctx)
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { f.Expect(hosted.Guest.Stop()).To(Succeed()) })
	f.Expect(hosted.Create(ctx)).To(Succeed())
	t.Cleanup(hosted.Ignition.Close)
	h := hostedFixture{f, hosted}
	h.publishKubeconfig(h.guestKubeconfig())
	return h
}

func (f hostedFixture) guestKubeconfig() []byte {
	kubeconfig, err := testenv.KubeconfigFor(f.hosted.Guest.Config, "")
	f.Expect(err).NotTo(HaveOccurred())
	return kubeconfig
}

func (f hostedFixture) publishKubeconfig(kubeconfig []byte) {
	f.patch(&corev1.Secret{Namespace: planeNamespace, Name: f.hosted.Plane.Status.KubeConfig.Name},
		"data: {kubeconfig: %q}", base64.StdEncoding.EncodeToString(kubeconfig))
}

func (f hostedFixture) demo() status.Report { return f.report(withDemo) }

// apply returns the CSR as a finding names it.
func (f hostedFixture) apply(application sim.Application) string {
	name, err := f.hosted.Guest.Apply(f.t.Context(), application)
	f.Expect(err).NotTo(HaveOccurred())
	return "CertificateSigningRequest " + name + inDemo
}

func TestKarpenterAndItsHostedCluster(t *testing.T) {
	f := setupHosted(t)
	f.hyperShiftsDeploymentLeadsWithEitherImage()
	operator := f.oursReportsOnTheComponentAndTheClasses()
	f.claimsAndCSRsAreExplained(operator)
	f.anUnreachableGuestIsNamedAndNoSecretShown()
}

func (f hostedFixture) hyperShiftsDeploymentLeadsWithEitherImage() {
	f.Expect(f.unhealthy()).To(ContainElement(finding("HostedControlPlane clusters-demo/demo", "NoLeader", "is not handed over", "describe deployment")))
	f.setReady(planeNamespace, sim.OperatorName, 1)
	f.Expect(f.status().Stdout).To(MatchRegexp(`karpenter +no +- +- +stock in 1 of 1 hosted`))
	f.Expect(f.demo().Unread).To(ContainElement(HaveField("What", "NodeClaims of clusters/demo")))
	f.patch(deploymentNamed(planeNamespace, sim.OperatorName),
		"spec: {template: {spec: {containers: [{name: token-minter, image: minter}, {name: %s, image: 'mirror.example/karpenter:1.2.3'}]}}}", sim.OperatorName)
	f.Expect(f.status().Stdout).To(MatchRegexp(`karpenter +clusters-demo \(HyperShift\) +1.2.3 +1/1 +ours in 1 of 1 hosted`))
	f.Expect(f.unhealthy()).To(ConsistOf(finding("ControlPlaneComponent clusters-demo/karpenter", "NotObserved", "", "")))
}

func (f hostedFixture) oursReportsOnTheComponentAndTheClasses() *testenv.Process {
	ctx := f.t.Context()
	f.Expect(f.Install(ctx, "manifests/karpenter")).To(Succeed())
	f.setReady(sim.OperatorNamespace, sim.OperatorName, 2)
	env := []string{"HOME=" + f.Dir}
	for name, value := range f.hosted.AWS.Environment() {
		env = append(env, name+"="+value)
	}
	operator := f.startOperator(installed.Karpenter, env)
	f.Expect(f.hosted.ScaleDownStock(ctx, true)).To(Succeed())
	f.patchStatus(deploymentNamed(planeNamespace, sim.OperatorName), "status: {readyReplicas: 0, availableReplicas: 0}")
	f.Expect(f.unhealthy()).To(ContainElement(finding("HostedControlPlane clusters-demo/demo", "NoLeader", "has yet to stop", "hand back")))
	f.setReady(planeNamespace, sim.OperatorName, 0)

	f.Eventually(f.unhealthy).Should(ConsistOf(finding("ControlPlaneComponent clusters-demo/karpenter", "WaitingForPods", "no available pod", "describe the pods")))
	f.setReady(planeNamespace, "karpenter", 1)
	f.Eventually(f.unhealthy).Should(BeEmpty())

	f.Eventually(func() error {
		return f.hosted.Guest.Client.Create(ctx, &v1.OpenshiftEC2NodeClass{Name: "future", Spec: v1.OpenshiftEC2NodeClassSpec{Version: "4.99.0"}})
	}).Should(Succeed())
	f.Eventually(f.demo).Should(And(
		HaveField("Guest.Karpenter.Leader", installed.Ours),
		HaveField("Guest.Classes", ContainElement(status.Class{Name: "default", Version: sim.Version, Ready: "Unknown", ConfigPublished: "True", SafeToHandBack: "False"})),
		HaveField("Unhealthy", ConsistOf(
			finding("OpenshiftEC2NodeClass default"+inDemo, v1.ReasonWaitingForKarpenter, "", "log of Deployment karpenter"),
			finding("OpenshiftEC2NodeClass future"+inDemo, v1.ReasonResolutionFailed, "spec.version", "Correct spec.version")))))
	return operator
}

func (f hostedFixture) claimsAndCSRsAreExplained(operator *testenv.Process) {
	ctx, guest, aws := f.t.Context(), f.hosted.Guest, f.hosted.AWS
	joined, joining, stranger := aws.Launch(), aws.Launch(), aws.Launch()
	f.Eventually(func() error { return guest.Claim(ctx, "joined", joined) }).Should(Succeed())
	f.Expect(guest.Register(ctx, "joined", joined)).To(Succeed())
	report := func(claim, launched, registered string) {
		const condition = "lastTransitionTime: '2020-01-01T00:00:00Z', reason: Stage, message: not yet"
		f.Expect(guest.Client.Status().Patch(ctx, &karpv1.NodeClaim{Name: claim}, f.mergePatch(
			"status: {conditions: [{type: Launched, status: %q, %[3]s}, {type: Registered, status: %[2]q, %[3]s}, {type: Initialized, status: %[2]q, %[3]s}]}",
			launched, registered, condition))).To(Succeed())
	}
	report("joined", "True", "True")

	overreaching, malformed, renewal := sim.ServingApplication(joined), sim.ClientApplication(stranger), sim.ServingApplication(joined)
	overreaching.Content.IPAddresses = []net.IP{net.ParseIP("192.0.2.1")}
	malformed.Content.DNSNames = []string{"extra"}
	renewal.Signer, renewal.Usages = certificatesv1.KubeAPIServerClientKubeletSignerName, malformed.Usages
	refused := []OmegaMatcher{
		finding(f.apply(overreaching), approver.ReasonNotApproved, "192.0.2.1 is not an address of instance "+joined.ID, "Do not approve"),
		finding(f.apply(malformed), approver.ReasonNotApproved, "no alternative names", "Do not approve"),
	}
	others := []OmegaMatcher{
		finding(f.apply(renewal), approver.ReasonOtherApprover, "another approver", ""),
		finding(f.apply(sim.ServingApplication(stranger)), approver.ReasonNoNodeClaim, "no NodeClaim has the node "+stranger.Name(), "its own approver"),
	}
	f.apply(sim.ServingApplication(joined)) // approved, and so not shown
	f.Eventually(f.demo).Should(And(
		HaveField("Unhealthy", ContainElements(refused)), HaveField("Notices", ContainElements(others)), HaveField("Guest.PendingCSRs", HaveLen(4))))

	aws.Change(func(aws *sim.Behaviour) { aws.Down = true })
	f.Expect(guest.Claim(ctx, "joining", joining)).To(Succeed())
	report("joining", "True", "Unknown")
	waiting := f.apply(sim.ClientApplication(joining))
	f.Expect(f.demo()).To(And(
		HaveField("Guest.NodeClaims", ConsistOf(HaveField("State", "NotRegistered"), And(HaveField("State", "Ready"), HaveField("Node", joined.Name())))),
		HaveField("Unhealthy", ContainElements(
			finding("NodeClaim joining"+inDemo, "NotRegistered", "not yet", "pending CSRs"),
			finding(waiting, approver.ReasonWaitingForEC2, joining.Name(), "an error from EC2")))))
	f.Expect(f.status(withDemo).Stdout).To(And(MatchRegexp(`joining +default +- +- +NotRegistered`), MatchRegexp(`csr-\w+ +\S+client-kubelet +\S+ +WaitingForEC2`)))

	f.Expect(operator.Stop()).To(Succeed())
	f.Expect(f.demo().Unhealthy).To(ContainElement(finding(waiting, "NoLeader", "no operator", "")))
}

func (f hostedFixture) anUnreachableGuestIsNamedAndNoSecretShown() {
	const secret = "sesame"
	for kubeconfig, cause := range map[string]string{
		"users: " + secret: "it is not a kubeconfig",
		"{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], users: [{name: u, user: {token: " + secret + "}}], " +
			"clusters: [{name: c, cluster: {server: '" + f.hosted.Guest.Config.Host + "'}}]}": "certificate",
	} {
		f.publishKubeconfig([]byte(kubeconfig))
		run := f.status(withDemo)
		f.Expect(run.Stdout).To(MatchRegexp("hosted cluster clusters/demo: .*%s.*--guest-kubeconfig", cause))
		f.Expect(run.Stdout + run.Stderr).NotTo(ContainSubstring(secret))
	}
	f.Expect(f.report(withDemo, "--guest-kubeconfig="+f.hosted.Guest.Kubeconfig)).To(And(HaveField("Unread", BeEmpty()), HaveField("Guest.NodeClaims", HaveLen(2))))

	path := filepath.Join(f.Dir, "faulty")
	f.Expect(f.status(withDemo, "--guest-kubeconfig="+path)).To(And(HaveField("Code", 1), HaveField("Stderr", ContainSubstring("no such file"))))
	f.Expect(os.WriteFile(path, []byte("users: "+secret), 0o600)).To(Succeed())
	f.Expect(f.status(withDemo, "--guest-kubeconfig="+path)).To(And(HaveField("Code", 1), HaveField("Stderr", HaveSuffix("cannot be read as a kubeconfig\n"))))
}
