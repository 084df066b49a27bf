// Command kube-scheduler-operator runs a kube-scheduler for each opted-in HyperShift hosted cluster.
package main

import "github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/command"

func main() {
	command.New().Main()
}
