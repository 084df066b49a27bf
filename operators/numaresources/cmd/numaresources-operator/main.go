// Command numaresources-operator runs topology exporters and a NUMA-aware scheduler.
package main

import "github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/command"

func main() {
	command.New().Main()
}
