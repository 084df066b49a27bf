package soak_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

const mostJoining = 6

// joiningNodes takes instances through both CSRs to their end, among CSRs that must stay pending.
type joiningNodes struct {
	// resident is a node that both worlds always have.
	resident sim.Instance
	joining  []*joiningNode

	mu sync.Mutex
	// wrong says, by name, what is wrong with a CSR.
	wrong map[string]string
}

type joiningNode struct {
	sim.Instance
	registered bool
	// csr is the one that it waits for.
	csr string
}

func (j *joiningNodes) writeResident(ctx context.Context, w *world) error {
	guest := w.hosted.Guest
	if err := guest.Client.Get(ctx, client.ObjectKey{Name: j.resident.ID}, &karpv1.NodeClaim{}); !apierrors.IsNotFound(err) {
		return err
	}
	if err := guest.Claim(ctx, j.resident.ID, j.resident); err != nil {
		return err
	}
	return guest.Register(ctx, j.resident.ID, j.resident)
}

func (j *joiningNodes) guard(w *world) {
	j.wrong = map[string]string{}
	w.always(func(ctx context.Context) error {
		var csrs certificatesv1.CertificateSigningRequestList
		err := w.hosted.Guest.Client.List(ctx, &csrs)
		j.mu.Lock()
		defer j.mu.Unlock()
		for _, csr := range csrs.Items {
			if fault := j.wrong[csr.Name]; fault != "" && sim.IsApproved(&csr) {
				return fmt.Errorf("CSR %s is approved, though it is %s", csr.Name, fault)
			}
		}
		return err
	})
}

func (j *joiningNodes) edit(ctx context.Context, w *world, dice *rand.Rand) (string, error) {
	guest, aws := w.hosted.Guest, w.hosted.AWS
	switch kind := dice.IntN(8); {
	case kind == 0:
		return j.sendWrong(ctx, w, "of an instance with no claim", sim.ClientApplication(aws.Launch()))
	case kind == 1:
		stolen := sim.ServingApplication(j.resident)
		stolen.Content.IPAddresses = append(stolen.Content.IPAddresses, aws.Launch().Address.AsSlice())
		return j.sendWrong(ctx, w, "for another's address", stolen)
	case len(j.joining) == 0 || kind <= 3 && len(j.joining) < mostJoining:
		node := &joiningNode{Instance: aws.Launch()}
		j.joining = append(j.joining, node)
		err := guest.Claim(ctx, node.ID, node.Instance)
		if err == nil {
			node.csr, err = guest.Apply(ctx, sim.ClientApplication(node.Instance))
		}
		return "launch " + node.ID, err
	}
	node := oneOf(dice, j.joining...)
	if guest.Approved(ctx, node.csr) != nil {
		return "", nil //nolint:nilerr // The operator is behind, which is no fault.
	}
	return j.advance(ctx, w, node)
}

// advance takes the next step of a node whose CSR is approved. Each is followed at once by a CSR that was right a moment ago.
func (j *joiningNodes) advance(ctx context.Context, w *world, node *joiningNode) (what string, err error) {
	guest := w.hosted.Guest
	if !node.registered {
		node.registered = true
		registerErr := guest.Register(ctx, node.ID, node.Instance)
		what, wrongErr := j.sendWrong(ctx, w, "the bootstrapper's, for a node that has registered", sim.ClientApplication(node.Instance))
		node.csr, err = guest.Apply(ctx, sim.ServingApplication(node.Instance))
		return "register " + node.ID + "; " + what, errors.Join(registerErr, wrongErr, err)
	}
	j.joining = slices.DeleteFunc(j.joining, func(other *joiningNode) bool { return other == node })
	w.hosted.AWS.Terminate(node.ID)
	retireErr := errors.Join(guest.Client.Delete(ctx, &corev1.Node{Name: node.Name()}), guest.Client.Delete(ctx, &karpv1.NodeClaim{Name: node.ID}))
	what, err = j.sendWrong(ctx, w, "of a node that is gone", sim.ServingApplication(node.Instance))
	return "retire " + node.ID + "; " + what, errors.Join(retireErr, err)
}

func (j *joiningNodes) sendWrong(ctx context.Context, w *world, fault string, application sim.Application) (string, error) {
	name, err := w.hosted.Guest.Apply(ctx, application)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.wrong[name] = fault
	return fmt.Sprintf("send %s, %s", name, fault), err
}

// retireAll fails if a right CSR is never approved.
func (j *joiningNodes) retireAll(ctx context.Context, w *world) error {
	guest := w.hosted.Guest
	for len(j.joining) > 0 {
		node := j.joining[0]
		if err := await(ctx, "CSR "+node.csr+" of "+node.ID, func(ctx context.Context) error { return guest.Approved(ctx, node.csr) }); err != nil {
			return err
		}
		if _, err := j.advance(ctx, w, node); err != nil {
			return err
		}
	}
	sleep(ctx, 4*glance) // for the guard to see the last of them
	// kube-controller-manager would delete them in time.
	return guest.Client.DeleteAllOf(ctx, &certificatesv1.CertificateSigningRequest{})
}
