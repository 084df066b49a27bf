package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/component"
)

const tokenTimeout = 10 * time.Second

// newEC2 returns a client that acts as the hosted cluster's Karpenter does. It sends no request.
func (s *session) newEC2(ctx context.Context) (*ec2.Client, error) {
	// The management node's own role is of another account, and must never be fallen back on.
	options := []func(*awsconfig.LoadOptions) error{awsconfig.WithRegion(s.region), awsconfig.WithEC2IMDSClientEnableState(imds.ClientDisabled)}
	config, err := awsconfig.LoadDefaultConfig(ctx, slices.Concat(options, s.options.AWS)...)
	if err != nil {
		return nil, fmt.Errorf("loading the AWS settings: %w", err)
	}
	if !s.options.servesOne() {
		config.Credentials = aws.NewCredentialsCache(stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(config), s.roleARN, tokenFunc(func() ([]byte, error) {
			return s.mintToken(ctx)
		}), func(options *stscreds.WebIdentityRoleOptions) { options.RoleSessionName = Name }))
	}
	return ec2.NewFromConfig(config), nil
}

type tokenFunc func() ([]byte, error)

func (f tokenFunc) GetIdentityToken() ([]byte, error) { return f() }

// mintToken returns a token of the ServiceAccount that the cluster's AWS role trusts. Karpenter's pod has created that before it launches anything.
func (s *session) mintToken(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	account := &corev1.ServiceAccount{Namespace: component.AccountNamespace, Name: component.AccountName}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: []string{"openshift"}, ExpirationSeconds: new(int64(600))}}
	if err := s.guest.GetClient().SubResource("token").Create(ctx, account, request); err != nil {
		return nil, fmt.Errorf("requesting a token for ServiceAccount %s/%s of the hosted cluster: %w", account.Namespace, account.Name, err)
	}
	return []byte(request.Status.Token), nil
}
