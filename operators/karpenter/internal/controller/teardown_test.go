package controller_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func (f *fixture) planeFinalizers() ([]string, error) {
	err := f.beside().getter(f.Plane.Name, f.Plane)()
	return f.Plane.Finalizers, err
}

func (f *fixture) claim(name string) func() *karpv1.NodeClaim {
	return func() *karpv1.NodeClaim { return await[karpv1.NodeClaim](f.inside(), name) }
}

func TestFault16TeardownGoesInOrderAndWaitsForAClaimThatStays(t *testing.T) {
	f := setup(t)
	f.launch("stuck")
	f.inside().patch("stuck", &karpv1.NodeClaim{}, held)
	_, err := f.Guest.Kubectl(t.Context(), "apply", "-f", testenv.RepoFile("manifests/karpenter/samples/nodepool.yaml"))
	f.Expect(err).NotTo(HaveOccurred())
	f.inside().patch("workers", &karpv1.NodePool{}, held)
	f.Eventually(f.planeFinalizers).Should(ConsistOf(karpenter.KarpenterFinalizer))

	f.Expect(management.Client.Delete(t.Context(), f.CAPICluster())).To(Succeed())
	f.awaitComponent("NodesRemoved", metav1.ConditionFalse, "NodePools to go: workers")
	f.Expect(f.claim("stuck")().DeletionTimestamp).To(BeNil())
	f.inside().patch("workers", &karpv1.NodePool{}, released)
	f.Eventually(f.claim("stuck")).Should(HaveField("Annotations", HaveKey(karpv1.NodeClaimTerminationTimestampAnnotationKey)))
	claim := f.claim("stuck")()
	f.Expect(claim.Annotations[karpv1.NodeClaimTerminationTimestampAnnotationKey]).To(Equal(claim.DeletionTimestamp.UTC().Format(time.RFC3339)))

	f.beside().delete(f.Plane.Name, f.Plane)
	f.restart()
	f.awaitComponent("NodesRemoved", metav1.ConditionFalse, "NodeClaims: stuck")
	f.Consistently(f.planeFinalizers, quiet).Should(ConsistOf(karpenter.KarpenterFinalizer))
	f.inside().patch("stuck", &karpv1.NodeClaim{}, released)
	f.Eventually(f.beside().getter(f.Plane.Name, f.Plane)).Should(beGone)
}

func TestTheFinalizerOutlastsTheCAPIClusterAndAStaleCache(t *testing.T) {
	f := setup(t)
	f.Expect(management.Client.Delete(t.Context(), f.CAPICluster())).To(Succeed())
	f.awaitComponent("NodesRemoved", metav1.ConditionTrue, "")
	f.Expect(f.planeFinalizers()).To(ConsistOf(karpenter.KarpenterFinalizer))
	f.settle()

	release := f.toGuest.HoldWatches("nodeclaims")
	f.launch("late")
	f.inside().patch("late", &karpv1.NodeClaim{}, held)
	f.beside().delete(f.Plane.Name, f.Plane)
	f.awaitComponent("NodesRemoved", metav1.ConditionFalse, "late")
	f.Expect(f.planeFinalizers()).To(ConsistOf(karpenter.KarpenterFinalizer))
	release()
	f.inside().patch("late", &karpv1.NodeClaim{}, released)
	f.Eventually(f.beside().getter(f.Plane.Name, f.Plane)).Should(beGone)
}
