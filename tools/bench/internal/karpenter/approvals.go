package karpenter

import (
	"context"
	"fmt"
	"sync"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

// approvals times CSRs through one watch, which leaves the API server to the operator.
type approvals struct {
	guest *sim.Guest
	// seen holds a channel for each CSR, which gets the time of its approval.
	seen sync.Map

	mu    sync.Mutex
	waits []time.Duration
}

// approver says who approves the CSRs.
type approver int

const (
	byOperator approver = iota
	onSight
)

func watchApprovals(ctx context.Context, guest *sim.Guest, approved approver) (*approvals, error) {
	certificates, err := certificatesclient.NewForConfig(guest.Config)
	if err != nil {
		return nil, err
	}
	a := &approvals{guest: guest}
	observe := func(item any) {
		if csr := item.(*certificatesv1.CertificateSigningRequest); sim.IsApproved(csr) {
			select {
			case a.of(csr.Name) <- time.Now():
			default: // seen before
			}
		} else if approved == onSight {
			csr = csr.DeepCopy()
			csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue}}
			go func() { _ = guest.Client.SubResource("approval").Update(ctx, csr) }() // a failure shows as a CSR that waits in vain
		}
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(certificates.RESTClient(), "certificatesigningrequests", "", fields.Everything()),
		ObjectType:    &certificatesv1.CertificateSigningRequest{},
		Handler:       toolscache.ResourceEventHandlerFuncs{AddFunc: observe, UpdateFunc: func(_, after any) { observe(after) }},
	})
	go informer.RunWithContext(ctx)
	toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
	return a, ctx.Err()
}

func (a *approvals) of(name string) chan time.Time {
	channel, _ := a.seen.LoadOrStore(name, make(chan time.Time, 1))
	return channel.(chan time.Time)
}

// obtain counts from before the CSR is sent.
func (a *approvals) obtain(ctx context.Context, application sim.Application) error {
	began := time.Now()
	name, err := a.guest.Apply(ctx, application)
	if err != nil {
		return err
	}
	select {
	case approved := <-a.of(name):
		a.mu.Lock()
		defer a.mu.Unlock()
		a.waits = append(a.waits, approved.Sub(began))
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for CSR %s to %s: %w", name, application.Signer, ctx.Err())
	}
}
