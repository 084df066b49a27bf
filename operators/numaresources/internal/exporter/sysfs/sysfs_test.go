package sysfs_test

import (
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/sysfs"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// oddMachine has a gap in its zone IDs, a zone of memory alone and an offline CPU.
func oddMachine() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, content := range map[string]string{
		"node/online":         "0,2",
		"node/node0/distance": "10 21",
		"node/node0/cpulist":  "0-3",
		"node/node0/meminfo":  "Node 0 MemTotal:        8388608 kB\nNode 0 MemFree:            1024 kB",
		"node/node0/hugepages/hugepages-2048kB/nr_hugepages": "4",
		"node/node2/distance":                                "21 10",
		"node/node2/cpulist":                                 "",
		"node/node2/meminfo":                                 "Node 2 MemTotal:        1048576 kB",
		"cpu/online":                                         "0-2",
		"cpu/cpu0/topology/physical_package_id":              "0",
		"cpu/cpu0/topology/core_id":                          "0",
		"cpu/cpu1/topology/physical_package_id":              "0",
		"cpu/cpu1/topology/core_id":                          "8",
		"cpu/cpu2/topology/physical_package_id":              "0",
		"cpu/cpu2/topology/core_id":                          "0",
	} {
		tree["devices/system/"+name] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	return tree
}

func TestReadsAnOddMachine(t *testing.T) {
	NewWithT(t).Expect(sysfs.Read(oddMachine())).To(Equal([]sysfs.Zone{
		{
			ID:        0,
			Distances: map[int]int64{0: 10, 2: 21},
			Sockets:   []topology.Socket{{Cores: []topology.CPUSet{{0, 2}, {1}}}},
			Memory:    map[topology.ResourceName]int64{"memory": 8 << 30, "hugepages-2Mi": 8 << 20},
		},
		{ID: 2, Distances: map[int]int64{0: 21, 2: 10}, Memory: map[topology.ResourceName]int64{"memory": 1 << 30}},
	}))
}

func TestABadFileIsNamed(t *testing.T) {
	for name := range oddMachine() {
		tree := oddMachine()
		tree[name].Data = []byte("garbage")
		NewWithT(t).Expect(sysfs.Read(tree)).Error().To(MatchError(ContainSubstring(name)))
	}
}

func TestUncoreCachesAreThoseOfTheKubelet(t *testing.T) {
	g := NewWithT(t)
	tree := oddMachine()
	describe := func(cache, level, id, sharers string) {
		for name, content := range map[string]string{"level": level, "id": id, "shared_cpu_list": sharers, "size": "1024K", "type": "Unified"} {
			tree["devices/system/cpu/"+cache+"/"+name] = &fstest.MapFile{Data: []byte(content + "\n")}
		}
	}
	caches := func() []topology.UncoreCache {
		zones, err := sysfs.Read(tree)
		g.Expect(err).NotTo(HaveOccurred())
		return zones[0].UncoreCaches
	}
	describe("cpu0/cache/index2", "2", "9", "0,2")
	describe("cpu0/cache/index3", "3", "5", "0,2")
	describe("cpu0/cache/index4", "4", "7", "0-2")
	g.Expect(caches()).To(BeNil(), "one core has no caches")

	describe("cpu1/cache/index3", "3", "4", "1")
	g.Expect(caches()).To(Equal([]topology.UncoreCache{{ID: 4, CPUs: topology.CPUSet{1}}, {ID: 5, CPUs: topology.CPUSet{0, 2}}}))

	delete(tree, "devices/system/cpu/cpu0/cache/index2/size")
	g.Expect(caches()).To(BeNil(), "one cache has no size")
}
