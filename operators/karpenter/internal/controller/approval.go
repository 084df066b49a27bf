package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/instances"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/shared/brief"
)

const (
	approvalReason  = "KarpenterCSRApprove"
	approvalsAtOnce = 32
)

// doorkeeper approves the CSRs of Karpenter's nodes. Each pass takes them all, so that one call to EC2 serves many. It denies none.
type doorkeeper struct {
	*session
	judge      *approver.Judge
	applicants applicants

	mu sync.Mutex
	// approved and warned hold pending CSRs, as the cache has them, that need that no more.
	approved, warned sets.Set[types.UID]
}

func (s *session) setUpApproval(ctx context.Context) error {
	// The client is made when it is first needed, so that faulty AWS settings stop nothing but approvals.
	var fromEC2 approver.Describe
	describe := func(call context.Context, ids []string) ([]approver.Instance, error) {
		if fromEC2 == nil {
			client, err := s.newEC2(ctx)
			if err != nil {
				return nil, err
			}
			fromEC2 = instances.FromEC2(client)
		}
		return fromEC2(call, ids)
	}
	return s.newController("approval", 1).
		WatchesRawSource(s.inGuest(&certificatesv1.CertificateSigningRequest{}, toWholeCluster)).
		WatchesRawSource(s.inGuest(&karpv1.NodeClaim{}, toWholeCluster)).
		Complete(&doorkeeper{
			session: s, judge: approver.NewJudge(describe), applicants: applicants{cache: s.guest.GetCache()},
			approved: sets.New[types.UID](), warned: sets.New[types.UID](),
		})
}

// Reconcile decides by what is known, and asks EC2 about the rest when that is due.
func (d *doorkeeper) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	round, claims, err := d.decide(ctx)
	if wait, needed := d.judge.NextLookup(round, time.Now()); needed && wait == 0 {
		var lookup sync.WaitGroup
		lookup.Go(func() { d.lookUp(ctx, round) })
		_ = d.carryOut(ctx, round, claims) // what fails is judged and tried again below
		lookup.Wait()
		round, claims, err = d.decide(ctx)
	}
	if err == nil {
		err = d.carryOut(ctx, round, claims)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	if wait, needed := d.judge.NextLookup(round, time.Now()); needed {
		return reconcile.Result{RequeueAfter: max(wait, time.Millisecond)}, nil
	}
	return reconcile.Result{RequeueAfter: round.RecheckIn}, nil
}

// lookUp returns no error because the judge paces the next try itself.
func (d *doorkeeper) lookUp(ctx context.Context, round approver.Round) {
	err := d.judge.LookUp(ctx, round, time.Now())
	if ec2Lookups.WithLabelValues(d.namespace, outcome(err)).Inc(); err != nil {
		log.FromContext(ctx).Error(err, "Nodes cannot join until EC2 answers")
	}
}

// decide also returns the claims that it went by.
func (d *doorkeeper) decide(ctx context.Context) (approver.Round, []karpv1.NodeClaim, error) {
	csrs, err := d.applicants.pending(ctx)
	if err != nil {
		return approver.Round{}, nil, err
	}
	var pending []*certificatesv1.CertificateSigningRequest
	cached := sets.New[types.UID]()
	for i := range csrs {
		if cached.Insert(csrs[i].UID); !d.approved.Has(csrs[i].UID) {
			pending = append(pending, &csrs[i])
		}
	}
	d.approved, d.warned = d.approved.Intersection(cached), d.warned.Intersection(cached)
	pendingCSRs.WithLabelValues(d.namespace).Set(float64(len(pending)))
	claims, err := d.applicants.claimsFor(ctx, pending)
	if err != nil {
		return approver.Round{}, nil, err
	}
	return d.judge.Decide(pending, claims, time.Now()), claims, nil
}

func (d *doorkeeper) carryOut(ctx context.Context, round approver.Round, claims []karpv1.NodeClaim) error {
	judged := make(map[string]*karpv1.NodeClaim, len(claims))
	for i := range claims {
		judged[claims[i].Name] = &claims[i]
	}
	var approvals errgroup.Group
	approvals.SetLimit(approvalsAtOnce)
	for _, verdict := range round.Verdicts {
		if verdict.Fault == nil {
			approvals.Go(func() error { return d.approve(ctx, verdict, judged[verdict.Claim]) })
		} else if !d.warned.Has(verdict.CSR.UID) {
			d.warned.Insert(verdict.CSR.UID)
			log.FromContext(ctx).Info("Leaving a CSR pending", "csr", verdict.CSR.Name, "fault", verdict.Fault.Error())
			d.events.Eventf(verdict.CSR.DeepCopy(), nil, corev1.EventTypeWarning, approver.ReasonNotApproved, "Approve", "%s", brief.Note(verdict.Fault.Error()))
		}
	}
	err := approvals.Wait()
	blocked := 0
	for _, verdict := range round.Verdicts {
		if !d.approved.Has(verdict.CSR.UID) {
			blocked++
		}
	}
	blockedCSRs.WithLabelValues(d.namespace).Set(float64(blocked))
	return err
}

// stillHolds asks the API server, since the cache may not know yet that a claim has its Node, or is gone.
func (d *doorkeeper) stillHolds(ctx context.Context, judged *karpv1.NodeClaim) (bool, error) {
	var live karpv1.NodeClaim
	if err := d.guestLive.Get(ctx, client.ObjectKeyFromObject(judged), &live); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return live.Status.ProviderID == judged.Status.ProviderID && live.Status.NodeName == judged.Status.NodeName &&
		live.DeletionTimestamp.Equal(judged.DeletionTimestamp), nil
}

// approve names the version that was judged, so it cannot approve another CSR that has since taken the name.
// A change to the CSR or its claim is on its way to the cache, and will start another pass.
func (d *doorkeeper) approve(ctx context.Context, verdict approver.Verdict, claim *karpv1.NodeClaim) error {
	if holds, err := d.stillHolds(ctx, claim); err != nil {
		return fmt.Errorf("reading NodeClaim %s: %w", claim.Name, err)
	} else if !holds {
		return nil
	}
	csr := verdict.CSR.DeepCopy()
	csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: approvalReason, LastUpdateTime: metav1.Now(),
		Message: fmt.Sprintf("The request is that of instance %s of NodeClaim %s", verdict.Instance, verdict.Claim),
	}}
	err := d.guest.GetClient().SubResource("approval").Update(ctx, csr)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("approving CSR %s: %w", csr.Name, err)
	}
	log.FromContext(ctx).Info("Approved a CSR", "csr", csr.Name, "nodeClaim", verdict.Claim, "instance", verdict.Instance)
	approvedCSRs.WithLabelValues(d.namespace).Inc()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.approved.Insert(csr.UID)
	return nil
}
