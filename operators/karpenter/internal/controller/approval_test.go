package controller_test

import (
	"fmt"
	"net"
	"testing"

	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// launch gives a NodeClaim with an instance that has not joined.
func (f *fixture) launch(claim string) sim.Instance {
	f.t.Helper()
	instance := f.AWS.Launch()
	// Its CRD may be only moments old.
	f.Eventually(func() error { return f.Guest.Claim(f.t.Context(), claim, instance) }).Should(Succeed())
	return instance
}

func (f *fixture) apply(application sim.Application) string {
	f.t.Helper()
	name, err := f.Guest.Apply(f.t.Context(), application)
	f.Expect(err).NotTo(HaveOccurred())
	return name
}

func (f *fixture) awaitApproval(name string) {
	f.t.Helper()
	f.Eventually(func() error { return f.Guest.Approved(f.t.Context(), name) }).Should(Succeed())
}

func (f *fixture) expectPending(names ...string) {
	f.t.Helper()
	f.Consistently(func(g Gomega) {
		for _, name := range names {
			g.Expect(await[certificatesv1.CertificateSigningRequest](f.inside(), name).Status.Conditions).To(BeEmpty(), name)
		}
	}, quiet).Should(Succeed())
}

func TestFault07OtherClaimsDoNotHoldANodeUp(t *testing.T) {
	f := setup(t)
	f.AWS.Terminate(f.launch("terminated").ID)
	instance := f.launch("joining")
	f.Expect(f.Guest.Claim(t.Context(), "a-unlaunched", sim.Instance{})).To(Succeed())
	f.Expect(f.Guest.Claim(t.Context(), "a-vanished", sim.Instance{ID: "i-0dead"})).To(Succeed())
	name := f.apply(sim.ClientApplication(instance))
	f.awaitApproval(name)
	f.Expect(await[certificatesv1.CertificateSigningRequest](f.inside(), name).Status.Conditions).To(ConsistOf(HaveField("Reason", "KarpenterCSRApprove")))
}

func TestFault08AServingCSRIsApprovedWhenItsClaimGetsItsNode(t *testing.T) {
	f := setup(t)
	instance := f.launch("joining")
	name := f.apply(sim.ServingApplication(instance))
	f.expectPending(name)
	f.Expect(f.Guest.Register(t.Context(), "joining", instance)).To(Succeed())
	f.awaitApproval(name)
}

// Package approver tries every way of getting a request wrong. These are those that take a cluster.
func TestFault09RequestsThatAreNotTheNodesStayPending(t *testing.T) {
	f := setup(t)
	joining, joined, stranger, terminated := f.launch("joining"), f.launch("joined"), f.AWS.Launch(), f.launch("terminated")
	f.AWS.Terminate(terminated.ID)
	f.Expect(f.Guest.Register(t.Context(), "joined", joined)).To(Succeed())
	f.awaitApproval(f.apply(sim.ServingApplication(joined)))

	admin, signing, wide, borrowed := sim.ClientApplication(joining), sim.ClientApplication(joining), sim.ServingApplication(joined), sim.ServingApplication(joined)
	admin.Content.Subject.Organization = append(admin.Content.Subject.Organization, "system:cluster-admins")
	signing.Usages = append(signing.Usages, certificatesv1.UsageCertSign)
	wide.Content.IPAddresses = append(wide.Content.IPAddresses, net.IP(stranger.Address.AsSlice()))
	borrowed.User = "system:node:" + stranger.Name()
	var names []string
	for _, application := range []sim.Application{
		admin, signing, wide, borrowed, sim.ClientApplication(stranger), sim.ClientApplication(joined), sim.ClientApplication(terminated), sim.ServingApplication(stranger),
	} {
		names = append(names, f.apply(application))
	}
	f.awaitApproval(f.apply(sim.ClientApplication(joining)))
	f.expectPending(names...)
	f.Eventually(f.events).Should(ContainSubstring("Warning NotApproved %s is not an address of instance %s", stranger.Address, joined.ID))
}

func TestALateWatchOfClaimsApprovesNoCSRThatWasRightAMomentAgo(t *testing.T) {
	f := setup(t)
	registered, gone := f.launch("registered"), f.launch("gone")
	f.Expect(f.Guest.Register(t.Context(), "gone", gone)).To(Succeed())
	f.awaitApproval(f.apply(sim.ClientApplication(registered)))
	f.awaitApproval(f.apply(sim.ServingApplication(gone)))

	release := f.toGuest.HoldWatches("nodeclaims")
	f.Expect(f.Guest.Register(t.Context(), "registered", registered)).To(Succeed())
	f.Expect(f.Guest.Client.Delete(t.Context(), &karpv1.NodeClaim{Name: "gone"})).To(Succeed())
	wrong := []string{f.apply(sim.ClientApplication(registered)), f.apply(sim.ServingApplication(gone))}
	right := f.apply(sim.ServingApplication(registered))
	f.expectPending(wrong...)
	release()
	f.awaitApproval(right)
	f.expectPending(wrong...)
}

func TestNodesJoinOnceEC2AnswersAgainWithOneApprovalEach(t *testing.T) {
	const nodes = 20
	f := setup(t)
	f.AWS.Change(func(aws *sim.Behaviour) { aws.Down = true })
	var names []string
	for i := range nodes {
		names = append(names, f.apply(sim.ClientApplication(f.launch(fmt.Sprint("node-", i)))))
	}
	f.expectPending(names...)
	f.toGuest.DelayWatches("certificatesigningrequests", quiet)
	f.AWS.Change(func(aws *sim.Behaviour) { aws.Down = false })
	for _, name := range names {
		f.awaitApproval(name)
	}
	f.Consistently(func() int { return f.toGuest.Count(faultproxy.WritesTo("certificatesigningrequests/approval")) }, quiet).Should(Equal(nodes))
}
