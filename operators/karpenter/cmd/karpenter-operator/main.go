// Command karpenter-operator runs Karpenter for HyperShift hosted clusters on AWS, and makes its nodes boot and join.
package main

import (
	_ "golang.org/x/crypto/x509roots/fallback" // the image has no authorities of its own for AWS and the registries

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/command"
)

func main() {
	command.New().Main()
}
