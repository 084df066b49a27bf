package sim

import (
	"context"
	"errors"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Guest is a hosted cluster's API server, a real one.
type Guest struct {
	*testenv.Cluster
	// Operator acts as the user that HyperShift gives the operator, which is an administrator.
	Operator *rest.Config
}

// StartGuest starts a hosted cluster with no node. The caller must Stop it.
func StartGuest(ctx context.Context) (*Guest, error) {
	cluster, err := testenv.Start(testenv.Options{AddToScheme: Kinds, APIServerFlags: testenv.WithoutNodeLifecycle})
	if err != nil {
		return nil, err
	}
	g := &Guest{Cluster: cluster}
	bind := func(role, kind, subject string) client.Object {
		return &rbacv1.ClusterRoleBinding{
			Name:     "simulated-" + role,
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
			Subjects: []rbacv1.Subject{{Kind: kind, Name: subject}},
		}
	}
	g.Operator, err = cluster.UserConfig(guest.User, "system:masters")
	if err = errors.Join(err, testenv.CreateAll(ctx, cluster.Client,
		bind("system:node-bootstrapper", rbacv1.UserKind, approver.Bootstrapper), bind("system:node", rbacv1.GroupKind, nodesGroup),
		&corev1.ServiceAccount{Namespace: metav1.NamespaceSystem, Name: "karpenter"},
	)); err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return g, nil
}

// TrustedByAWS is the trust policy of the cluster's role: it takes tokens of Karpenter's ServiceAccount, for the audience openshift.
func (g *Guest) TrustedByAWS(ctx context.Context, role, token string) error {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{"openshift"}}}
	if err := g.Client.Create(ctx, review); err != nil {
		return err
	}
	if user := review.Status.User.Username; role != RoleARN || user != "system:serviceaccount:kube-system:karpenter" {
		return fmt.Errorf("role %s does not trust %q", role, user)
	}
	return nil
}
