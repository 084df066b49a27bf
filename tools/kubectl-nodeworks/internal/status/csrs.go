package status

import (
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

// reasonUnknown is for a CSR whose explanation lies in NodeClaims that could not be read.
const reasonUnknown = "Unknown"

func (r *Report) checkCSRs(csrs []certificatesv1.CertificateSigningRequest, refusals []corev1.Event, claims []karpv1.NodeClaim, claimsKnown bool) {
	recorded := map[types.UID]string{}
	for i := range refusals {
		recorded[refusals[i].InvolvedObject.UID] = refusals[i].Message
	}
	explainer := approver.NewExplainer(claims)
	for i := range csrs {
		csr := &csrs[i]
		if !approver.Undecided(csr) {
			continue
		}
		why := explainer.Explain(csr, recorded[csr.UID])
		finding := Finding{r.Guest.object("CertificateSigningRequest", csr.Name), why.Reason, why.Message, approver.Fix(why.Reason)}
		switch {
		case why.Reason == approver.ReasonWaitingForEC2 && r.Guest.Karpenter.Leader == installed.Nobody:
			finding.Reason, finding.Message, finding.Fix = reasonNoLeader, "no operator is there to approve it", "See to the finding on the HostedControlPlane"
			r.fault(finding)
		case why.Reason == approver.ReasonWaitingForEC2, why.Reason == approver.ReasonNotApproved:
			r.fault(finding)
		case why.Reason == approver.ReasonNoNodeClaim && !claimsKnown:
			finding.Reason, finding.Message, finding.Fix = reasonUnknown, "it is well formed; the rest depends on the NodeClaims, which could not be read", ""
			r.notice(finding)
		default:
			r.notice(finding)
		}
		r.Guest.PendingCSRs = append(r.Guest.PendingCSRs, PendingCSR{
			Name: csr.Name, Signer: csr.Spec.SignerName, Node: why.Node, Reason: finding.Reason, Created: csr.CreationTimestamp,
		})
	}
}
