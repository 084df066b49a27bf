// Command karpenter-operator runs Karpenter for HyperShift hosted clusters on AWS, and makes its nodes boot and join.
package main

import "github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/command"

func main() {
	command.New().Main()
}
