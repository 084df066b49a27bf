package status

import (
	"context"
	"fmt"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/gather"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/guest"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// checkGuest fails only for a faulty kubeconfig of the user's. A cluster that it cannot reach is unread.
func (e *examination) checkGuest(ctx context.Context, plane *hyperv1.HostedControlPlane, kubeconfig string) error {
	e.Guest = &Guest{Name: installed.HostedClusterOf(plane).String()}
	if !karpenter.EnabledOn(plane) {
		return nil
	}
	e.Guest.Karpenter = new(e.snapshot.KarpenterLead(plane))
	config, err := guest.Load(kubeconfig)
	if err != nil {
		return err
	}
	inside, err := guest.Connect(ctx, e.cluster, plane, config)
	if err == nil {
		err = reach(inside)
	}
	if err != nil {
		e.Unread = append(e.Unread, plugin.Gap{What: "hosted cluster " + e.Guest.Name, Cause: fmt.Sprintf("%v; --%s gives another way in", err, guest.KubeconfigFlag)})
	} else {
		e.readGuest(ctx, inside)
	}
	return nil
}

func (r *Report) readGuest(ctx context.Context, inside client.Reader) {
	var (
		classes  karpenterv1.OpenshiftEC2NodeClassList
		claims   karpv1.NodeClaimList
		csrs     certificatesv1.CertificateSigningRequestList
		refusals corev1.EventList
	)
	reads, of := gather.From(inside), " of "+r.Guest.Name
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
