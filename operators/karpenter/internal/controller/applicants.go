package controller

import (
	"context"
	"errors"
	"fmt"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
)

const (
	byPending = "nodeworks.io/pending"
	// byApplicant files a launched claim under the user that its node's next CSR comes from.
	byApplicant = "nodeworks.io/applicant"
)

// applicants finds pending CSRs and the claims that bear on them. Every event of a joining node
// starts a pass, so a look at all of either would make a scale-up cost the square of its size.
type applicants struct {
	cache   cache.Cache
	indexed bool
}

// addIndexes waits for the first pass. Before the session starts, it would make that wait for a CRD that the session installs.
func (a *applicants) addIndexes(ctx context.Context) error {
	if a.indexed {
		return nil
	}
	a.indexed = true
	return errors.Join(
		a.cache.IndexField(ctx, &certificatesv1.CertificateSigningRequest{}, byPending, func(csr client.Object) []string {
			if approver.Pending(csr.(*certificatesv1.CertificateSigningRequest)) {
				return []string{"true"}
			}
			return nil
		}),
		a.cache.IndexField(ctx, &karpv1.NodeClaim{}, byApplicant, func(claim client.Object) []string {
			switch status := claim.(*karpv1.NodeClaim).Status; {
			case status.ProviderID == "":
				return nil
			case status.NodeName == "":
				return []string{approver.Bootstrapper}
			default:
				return []string{approver.UserOf(status.NodeName)}
			}
		}),
	)
}

func (a *applicants) pending(ctx context.Context) ([]certificatesv1.CertificateSigningRequest, error) {
	if err := a.addIndexes(ctx); err != nil {
		return nil, fmt.Errorf("indexing CSRs and NodeClaims: %w", err)
	}
	var csrs certificatesv1.CertificateSigningRequestList
	if err := a.cache.List(ctx, &csrs, client.MatchingFields{byPending: "true"}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing CSRs: %w", err)
	}
	return csrs.Items, nil
}

// claimsFor returns the claims of the nodes that sent the CSRs, and all that wait for a node.
func (a *applicants) claimsFor(ctx context.Context, csrs []*certificatesv1.CertificateSigningRequest) ([]karpv1.NodeClaim, error) {
	if len(csrs) == 0 {
		return nil, nil
	}
	users := sets.New[string]()
	for _, csr := range csrs {
		users.Insert(csr.Spec.Username)
	}
	var claims []karpv1.NodeClaim
	// Those that wait come last, so that one that gets its node meanwhile is not found twice.
	for _, user := range append(users.Delete(approver.Bootstrapper).UnsortedList(), approver.Bootstrapper) {
		var found karpv1.NodeClaimList
		if err := a.cache.List(ctx, &found, client.MatchingFields{byApplicant: user}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing NodeClaims: %w", err)
		}
		claims = append(claims, found.Items...)
	}
	return claims, nil
}
