// Command resource-topology-exporter publishes its node's NodeResourceTopology.
package main

import "github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/command"

func main() { command.New().Main() }
