// Command machineset-operator keeps each MachineSet at its replica count.
package main

import "github.com/nodeworks-operators/nodeworks/operators/machineset/internal/command"

func main() {
	command.New().Main()
}
