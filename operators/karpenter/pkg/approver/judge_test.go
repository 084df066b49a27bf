package approver_test

import (
	"context"
	"flag"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/instances"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

// world is a cluster and an EC2 in memory, with a clock that the test moves.
type world struct {
	Gomega
	judge   *approver.Judge
	now     time.Time
	running []sim.Instance
	claims  []karpv1.NodeClaim
	csrs    []*certificatesv1.CertificateSigningRequest
	lookups int
}

func newWorld(g Gomega) *world {
	w := &world{Gomega: g, now: time.Unix(1e9, 0)}
	w.judge = approver.NewJudge(func(_ context.Context, ids []string) (found []approver.Instance, _ error) {
		w.lookups++
		for _, instance := range w.running {
			if slices.Contains(ids, instance.ID) {
				found = append(found, described(instance))
			}
		}
		return found, nil
	})
	return w
}

func numbered(i int) sim.Instance {
	return sim.Instance{ID: fmt.Sprintf("i-%04d", i), Address: netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)})}
}

func claimOf(instance sim.Instance) karpv1.NodeClaim {
	return karpv1.NodeClaim{Name: instance.ID, Status: karpv1.NodeClaimStatus{ProviderID: instance.ProviderID()}}
}

func (w *world) apply(name string, application sim.Application) {
	csr, err := application.CSR()
	w.Expect(err).NotTo(HaveOccurred())
	csr.Name, csr.UID = name, uuid.NewUUID()
	w.csrs = append(w.csrs, csr)
}

// pass lets time go by, does what the controller does, and returns the CSRs that are approved.
func (w *world) pass(elapsed time.Duration) (approved []string) {
	w.now = w.now.Add(elapsed)
	round := w.judge.Decide(w.csrs, w.claims, w.now)
	if wait, needed := w.judge.NextLookup(round, w.now); needed && wait == 0 {
		w.Expect(w.judge.LookUp(context.Background(), round, w.now)).To(Succeed())
		round = w.judge.Decide(w.csrs, w.claims, w.now)
	}
	for _, verdict := range round.Verdicts {
		if verdict.Fault == nil {
			approved = append(approved, verdict.CSR.Name)
		}
	}
	w.csrs = slices.DeleteFunc(w.csrs, func(csr *certificatesv1.CertificateSigningRequest) bool { return slices.Contains(approved, csr.Name) })
	return approved
}

func TestExactlyTheRequestsOfLiveClaimedInstancesAreApproved(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(NewWithT(t))
		var wanted []string
		for i := range rapid.IntRange(1, 6).Draw(t, "instances") {
			instance, is := numbered(i), func(what string) bool { return rapid.Bool().Draw(t, what) }
			claim := claimOf(instance)
			running, claimed, registered, deleting := is("running"), is("claimed"), is("registered"), is("deleting")
			if running {
				w.running = append(w.running, instance)
			}
			if registered {
				claim.Status.NodeName = instance.Name()
			}
			if deleting {
				claim.DeletionTimestamp = &metav1.Time{}
			}
			if claimed {
				w.claims = append(w.claims, claim)
			}
			w.apply(fmt.Sprint("client-", i), sim.ClientApplication(instance))
			w.apply(fmt.Sprint("serving-", i), sim.ServingApplication(instance))
			if running && claimed && registered {
				wanted = append(wanted, fmt.Sprint("serving-", i))
			} else if running && claimed && !deleting {
				wanted = append(wanted, fmt.Sprint("client-", i))
			}
		}
		w.Expect(w.pass(0)).To(ConsistOf(wanted))
		w.Expect(w.lookups).To(BeNumerically("<=", 1))
	})
}

func TestAScaleUpSharesItsLookups(t *testing.T) {
	w := newWorld(NewWithT(t))
	for i := range 100 {
		w.running, w.claims = append(w.running, numbered(i)), append(w.claims, claimOf(numbered(i)))
		w.apply(fmt.Sprint(i), sim.ClientApplication(numbered(i)))
		w.pass(20 * time.Millisecond)
	}
	w.pass(500 * time.Millisecond)
	w.Expect(w.csrs).To(BeEmpty())
	w.Expect(w.lookups).To(Equal(6))
}

func TestAnInstanceThatEC2DoesNotShowIsAskedAboutEverLessOften(t *testing.T) {
	w := newWorld(NewWithT(t))
	w.claims = append(w.claims, claimOf(node))
	w.apply("late", sim.ClientApplication(node))
	for range 600 {
		w.Expect(w.pass(time.Second)).To(BeEmpty())
	}
	w.Expect(w.lookups).To(BeNumerically("~", 25, 2))
	w.running = append(w.running, node)
	w.Expect(w.pass(30 * time.Second)).To(ConsistOf("late"))
}

func TestARequestForAnAddressThatEC2ShowsLateIsJudgedAgain(t *testing.T) {
	w := newWorld(NewWithT(t))
	claim, moved := claimOf(node), node
	claim.Status.NodeName, moved.Address = node.Name(), node.Address.Next()
	application := sim.ServingApplication(node)
	w.running, w.claims = []sim.Instance{moved}, []karpv1.NodeClaim{claim}
	w.apply("serving", application)
	w.Expect(w.pass(0)).To(BeEmpty())

	w.running = []sim.Instance{node}
	w.Expect(w.pass(w.judge.Decide(w.csrs, w.claims, w.now).RecheckIn)).To(ConsistOf("serving"))
}

func TestANameIsBelievedOnlyOfALiveInstance(t *testing.T) {
	w := newWorld(NewWithT(t))
	w.running, w.claims = []sim.Instance{node}, []karpv1.NodeClaim{claimOf(node)}
	w.apply("first", sim.ClientApplication(node))
	w.Expect(w.pass(0)).To(ConsistOf("first"))
	w.running = nil
	w.apply("after-its-end", sim.ClientApplication(node))
	w.Expect(w.pass(2 * time.Minute)).To(BeEmpty())

	// A claim cannot vouch for a Node that is not its instance's, nor name instances by a pattern.
	other, pattern := numbered(2), claimOf(sim.Instance{ID: "i-*"})
	w.running, w.claims, w.csrs, w.lookups = []sim.Instance{other}, []karpv1.NodeClaim{pattern}, nil, 0
	w.apply("client", sim.ClientApplication(other))
	w.Expect(w.pass(time.Minute)).To(BeEmpty())
	w.Expect(w.lookups).To(BeZero())
	w.claims, w.csrs = []karpv1.NodeClaim{claimOf(other)}, nil
	w.claims[0].Status.NodeName = node.Name()
	w.apply("serving", sim.ServingApplication(node))
	w.Expect(w.pass(time.Minute)).To(BeEmpty())
}

func TestEC2IsAskedWithinItsLimitsAndForgivesUnknownInstances(t *testing.T) {
	g := NewWithT(t)
	aws := sim.StartAWS()
	defer aws.Close()
	settings, err := config.LoadDefaultConfig(t.Context(), append(aws.Options(), config.WithRegion(sim.Region))...)
	g.Expect(err).NotTo(HaveOccurred())
	ids := []string{"i-0unknown"}
	for range 250 {
		ids = append(ids, aws.Launch().ID)
	}
	aws.Terminate(ids[1])
	found, err := instances.FromEC2(ec2.NewFromConfig(settings))(t.Context(), ids)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(found).To(HaveLen(249))
	g.Expect(found[0].PrivateDNSName).To(Equal(aws.Running()[0].Name()))
	g.Expect(aws.Calls("DescribeInstances")).To(Equal(2))
}
