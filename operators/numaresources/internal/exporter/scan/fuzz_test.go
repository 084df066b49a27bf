package scan_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/k8stopologyawareschedwg/podfingerprint"
	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/sysfs"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Whatever the kubelet answers, what the exporter publishes of it must be something that the scheduler can read.
func FuzzBuild(f *testing.F) {
	const held = `"cpu_ids":[%d,1],"memory":[{"memory_type":"memory","size":%d,"topology":{"nodes":[{"ID":%[3]d}]}}],
		"devices":[{"resource_name":"a/b","device_ids":["x","y"],"topology":{"nodes":[{"ID":%[3]d},{"ID":1}]}}]`
	usual := fmt.Sprintf(held, 0, 1<<30, 0)
	for _, odd := range []string{usual, fmt.Sprintf(held, -1, uint64(math.MaxUint64), 0), fmt.Sprintf(held, 1<<40, math.MaxInt64, 1), fmt.Sprintf(held, 2, 5, 64)} {
		f.Add("{"+usual+"}", `[{"name":"a","containers":[{"name":"b",`+odd+`}]},{"name":"c",`+odd+`}]`)
		f.Add("{"+odd+"}", `[{"name":"a","containers":[{"name":"b",`+usual+`}]}]`)
	}
	f.Fuzz(func(t *testing.T, allocatable, listed string) {
		in := scan.Input{NodeName: "worker", FingerprintMethod: podfingerprint.MethodWithExclusiveResources, Machine: []sysfs.Zone{
			{ID: 0, Sockets: []topology.Socket{{Cores: []topology.CPUSet{{0, 1}}}}},
			{ID: 1, Sockets: []topology.Socket{{ID: 1, Cores: []topology.CPUSet{{2, 3}}}}},
		}}
		in.Kubelet.TopologyManagerPolicy = topology.PolicySingleNUMANode
		// Protocol buffers have no null in a list.
		if json.Unmarshal([]byte(allocatable), &in.Allocatable) != nil || json.Unmarshal([]byte(listed), &in.Listed) != nil || strings.Contains(allocatable+listed, "null") {
			t.Skip()
		}
		node, err := scan.Build(in)
		if err != nil {
			return
		}
		g := NewWithT(t)
		read, err := topology.Decode(node.Encode())
		g.Expect(err).NotTo(HaveOccurred())
		for _, zone := range read.Zones {
			for name, amounts := range zone.Resources {
				g.Expect(amounts.Available).To(BeNumerically("<=", amounts.Allocatable), string(name))
			}
		}
	})
}
