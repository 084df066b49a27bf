package approver

import (
	"fmt"

	certificatesv1 "k8s.io/api/certificates/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Why a CSR is still pending.
const (
	// ReasonNotApproved is also the reason of the event in which the operator records a Fault.
	ReasonNotApproved   = "NotApproved"
	ReasonWaitingForEC2 = "WaitingForEC2"
	ReasonNoNodeClaim   = "NoNodeClaim"
	ReasonOtherApprover = "OtherApprover"
)

var fixes = map[string]string{
	ReasonNotApproved: "Do not approve it by hand. Find out what sent it, mend that node's kubelet or delete its NodeClaim, then delete the CSR",
	ReasonWaitingForEC2: "Wait a few seconds. If it lasts, look in the operator's log for an error from EC2; " +
		"with none, the instance has ended or the node is not Karpenter's",
	ReasonNoNodeClaim: "Nothing, if the node is not Karpenter's: its own approver decides. If the node is gone, delete the CSR",
}

// Fix says what to do about a reason, or nothing if nothing is needed.
func Fix(reason string) string { return fixes[reason] }

// Explanation is why a CSR has not been approved.
type Explanation struct {
	// Node is empty unless the CSR is a well-formed one of a kubelet.
	Node            string
	Reason, Message string
}

// Explainer judges CSRs as far as that can be done without EC2.
type Explainer struct{ index claimIndex }

// NewExplainer takes all of a cluster's NodeClaims.
func NewExplainer(claims []karpv1.NodeClaim) Explainer {
	return Explainer{index: NewJudge(nil).index(claims)}
}

// Explain takes an Undecided CSR, and the message of its ReasonNotApproved event if it has one.
// Only that event can tell of a name or address that is not the instance's.
func (e Explainer) Explain(csr *certificatesv1.CertificateSigningRequest, recorded string) Explanation {
	if !Pending(csr) {
		return Explanation{Reason: ReasonOtherApprover, Message: "it is not from a joining node or for a kubelet's serving certificate, so it is left to another approver"}
	}
	request, err := Parse(csr)
	if err != nil {
		return Explanation{Reason: ReasonNotApproved, Message: err.Error()}
	}
	found, registered := e.index.registered[request.Node]
	why := Explanation{Node: request.Node, Reason: ReasonWaitingForEC2}
	switch {
	case recorded != "":
		why.Reason, why.Message = ReasonNotApproved, recorded
	case request.Serving && registered:
		why.Message = fmt.Sprintf("EC2 has not confirmed that its names and addresses are those of instance %s of NodeClaim %s", found.instance, found.claim)
	case request.Serving:
		why.Reason, why.Message = ReasonNoNodeClaim, "no NodeClaim has the node "+request.Node
	case len(e.index.nameless) > 0:
		why.Message = fmt.Sprintf("EC2 has not confirmed that %s is the instance of a NodeClaim that waits for its node (%d waiting)", request.Node, len(e.index.nameless))
	default:
		why.Reason, why.Message = ReasonNoNodeClaim, fmt.Sprintf("it is for %s, but no launched NodeClaim waits for its node", request.Node)
	}
	return why
}
