// Package instances asks EC2 what the approver needs to know of an instance.
package instances

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
)

// maxFilterValues is EC2's limit for one request.
const maxFilterValues = 200

// FromEC2 asks EC2. It uses a filter, because a plain list of IDs fails whole if one is unknown.
func FromEC2(client ec2.DescribeInstancesAPIClient) approver.Describe {
	return func(ctx context.Context, ids []string) ([]approver.Instance, error) {
		var found []approver.Instance
		for batch := range slices.Chunk(ids, maxFilterValues) {
			pages := ec2.NewDescribeInstancesPaginator(client, &ec2.DescribeInstancesInput{Filters: []types.Filter{{Name: new("instance-id"), Values: batch}}})
			for pages.HasMorePages() {
				page, err := pages.NextPage(ctx, func(options *ec2.Options) { options.HTTPClient = plainBodies{options.HTTPClient} })
				if err != nil {
					return found, fmt.Errorf("asking EC2 about the instances of NodeClaims: %w", err)
				}
				found = append(found, liveInstances(page.Reservations)...)
			}
		}
		return found, nil
	}
}

// plainBodies hides WriteTo of the SDK's request bodies, which fails once the SDK has closed them. When the answer
// comes before net/http has looked for the body's end, that drops the connection, and nodes wait seconds for the retry.
type plainBodies struct{ ec2.HTTPClient }

func (c plainBodies) Do(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		request = request.WithContext(request.Context()) // a copy
		request.Body = struct{ io.ReadCloser }{request.Body}
	}
	return c.HTTPClient.Do(request)
}

func liveInstances(reservations []types.Reservation) []approver.Instance {
	var live []approver.Instance
	for _, reservation := range reservations {
		for _, described := range reservation.Instances {
			state := described.State
			if state != nil && (state.Name == types.InstanceStateNamePending || state.Name == types.InstanceStateNameRunning) && aws.ToString(described.PrivateDnsName) != "" {
				live = append(live, newInstance(described))
			}
		}
	}
	return live
}

func newInstance(described types.Instance) approver.Instance {
	instance := approver.Instance{ID: aws.ToString(described.InstanceId), PrivateDNSName: aws.ToString(described.PrivateDnsName)}
	add := func(name, address *string) {
		if aws.ToString(name) != "" {
			instance.DNSNames = append(instance.DNSNames, *name)
		}
		if ip := net.ParseIP(aws.ToString(address)); ip != nil {
			instance.Addresses = append(instance.Addresses, ip)
		}
	}
	add(described.PrivateDnsName, described.PrivateIpAddress)
	add(described.PublicDnsName, described.PublicIpAddress)
	add(nil, described.Ipv6Address)
	for _, card := range described.NetworkInterfaces {
		for _, private := range card.PrivateIpAddresses {
			add(private.PrivateDnsName, private.PrivateIpAddress)
			if private.Association != nil {
				add(private.Association.PublicDnsName, private.Association.PublicIp)
			}
		}
		for _, address := range card.Ipv6Addresses {
			add(nil, address.Ipv6Address)
		}
	}
	return instance
}
