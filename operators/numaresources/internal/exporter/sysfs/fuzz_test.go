package sysfs_test

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/sysfs"
)

func FuzzRead(f *testing.F) {
	names := slices.Sorted(maps.Keys(oddMachine()))
	for i, name := range names {
		f.Add(uint8(i), oddMachine()[name].Data)
		for _, odd := range []string{"0-2000000000", "-1", "9007199254740992", "Node 0 MemTotal: 9007199254740992 kB"} {
			f.Add(uint8(i), []byte(odd))
		}
	}
	f.Fuzz(func(t *testing.T, file uint8, content []byte) {
		g, tree := NewWithT(t), oddMachine()
		tree[names[int(file)%len(names)]].Data = content
		zones, err := sysfs.Read(tree)
		if err != nil {
			g.Expect(err).To(MatchError(Or(ContainSubstring("devices/system/"), ContainSubstring("online NUMA nodes"))))
			return
		}
		for _, zone := range zones {
			g.Expect(zone.Distances).To(HaveLen(len(zones)))
			g.Expect(zone.Memory).To(HaveEach(BeNumerically(">=", 0)))
		}
	})
}
