package status

import (
	"context"
	"fmt"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/gather"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

// checkGuest fails only for a faulty kubeconfig of the user's. A cluster that it cannot reach is unread.
func (e *examination) checkGuest(ctx context.Context, plane *hyperv1.HostedControlPlane, kubeconfig string) (err error) {
	e.Guest = &Guest{Name: installed.HostedClusterOf(plane).String()}
	if !karpenter.EnabledOn(plane) {
		return nil
	}
	e.Guest.Karpenter = new(e.snapshot.KarpenterLead(plane))
	var config *rest.Config
	if kubeconfig != "" {
		if config, err = loadGuestKubeconfig(kubeconfig); err != nil {
			return err
		}
	}
	if guest, err := connectGuest(ctx, e.cluster, plane, config); err != nil {
		e.Unread = append(e.Unread, Unread{"hosted cluster " + e.Guest.Name, fmt.Sprintf("%v; --%s gives another way in", err, guestKubeconfigFlag)})
	} else {
		e.readGuest(ctx, guest)
	}
	return nil
}

func (r *Report) readGuest(ctx context.Context, guest client.Reader) {
	var (
		classes  karpenterv1.OpenshiftEC2NodeClassList
		claims   karpv1.NodeClaimList
		csrs     certificatesv1.CertificateSigningRequestList
		refusals corev1.EventList
	)
	reads, of := gather.From(guest), " of "+r.Guest.Name
	reads.List(ctx, "OpenshiftEC2NodeClasses"+of, &classes)
	claimsRead := reads.List(ctx, "NodeClaims"+of, &claims)
	reads.List(ctx, "CertificateSigningRequests"+of, &csrs)
	// Events about an object with no namespace go to the default one.
	reads.List(ctx, "Events"+of, &refusals, client.InNamespace(metav1.NamespaceDefault), client.MatchingFields{"reason": approver.ReasonNotApproved})
	r.noteIfUnread(reads.Wait()...)

	for i := range classes.Items {
		r.checkClass(&classes.Items[i])
	}
	for i := range claims.Items {
		r.checkClaim(&claims.Items[i])
	}
	r.checkCSRs(csrs.Items, refusals.Items, claims.Items, !claimsRead.Failed())
}

func (g *Guest) object(kind, name string) Object {
	return Object{HostedCluster: g.Name, Kind: kind, Name: name}
}
