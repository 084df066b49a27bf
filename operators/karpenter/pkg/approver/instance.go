package approver

import (
	"context"
	"net"
)

// Instance is what EC2 knows an instance as.
type Instance struct {
	ID, PrivateDNSName string
	DNSNames           []string
	Addresses          []net.IP
}

// Describe returns those of the instances that are pending or running.
type Describe func(ctx context.Context, ids []string) ([]Instance, error)
