package controller_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

// The hosted cluster's users write NodeClaims, and one operator serves many such clusters.
func TestAnUnreadableClaimHoldsNoNodeUp(t *testing.T) {
	f := setup(t)
	own := f.launch("unreadable")
	claim := f.untyped("{apiVersion: karpenter.sh/v1, kind: NodeClaim}")
	t.Cleanup(func() { f.Expect(f.Guest.Client.Delete(context.WithoutCancel(t.Context()), claim)).To(Succeed()) })
	f.inside().patchStatus("unreadable", claim, "{capacity: {memory: '1e1.5'}}")
	f.Expect(f.inside().getter("unreadable", &karpv1.NodeClaim{})()).To(MatchError(ContainSubstring("quantities must match")))
	f.awaitApproval(f.apply(sim.ClientApplication(f.launch("first"))))
	f.awaitApproval(f.apply(sim.ClientApplication(own)))

	f.inside().patchStatus("unreadable", claim, "{capacity: {memory: '1e-2000000000'}}")
	f.restart()
	f.awaitApproval(f.apply(sim.ClientApplication(f.launch("second"))))
	f.awaitApproval(f.apply(sim.ClientApplication(own)))
}

func TestAnUnreadableStatusOfTheControlPlaneStopsNoRotation(t *testing.T) {
	f := setup(t)
	class := f.published("default")
	plane := f.untyped("{apiVersion: hypershift.openshift.io/v1beta1, kind: HostedControlPlane}")
	f.beside().patchStatus(f.Plane.Name, plane, "{lastReleaseImageTransitionTime: '2026-01-01t00:00:00z'}")
	defer f.beside().patchStatus(f.Plane.Name, plane, "{lastReleaseImageTransitionTime: null}")
	f.restart()
	f.expectRotation(class)
}
