package sysfs

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// readUncoreCaches groups a zone's CPUs as the kubelet does. It returns nil if the kernel does
// not describe every cache in full, which is usual in virtual machines and no reason to fail.
func readUncoreCaches(sys fs.FS, sockets []topology.Socket) []topology.UncoreCache {
	var zoneCores int
	for _, socket := range sockets {
		zoneCores += len(socket.Cores)
	}
	members := map[int]topology.CPUSet{}
	for _, socket := range sockets {
		for _, threads := range socket.Cores {
			id, err := readUncoreID(sys, threads[0], zoneCores*len(threads), socket.ID)
			if err != nil {
				return nil
			}
			members[id] = append(members[id], threads...)
		}
	}
	var caches []topology.UncoreCache
	for _, id := range slices.Sorted(maps.Keys(members)) {
		slices.Sort(members[id])
		caches = append(caches, topology.UncoreCache{ID: id, CPUs: members[id]})
	}
	return caches
}

// readUncoreID returns the ID of a CPU's first cache above level 2. The kubelet's cAdvisor passes
// over one that has as many CPUs as the zone; with none left, the socket stands for the cache.
func readUncoreID(sys fs.FS, cpu, zoneCPUs, socket int) (int, error) {
	dirs, _ := fs.Glob(sys, path.Join(cpuDir, "cpu"+strconv.Itoa(cpu), "cache/index*")) // The pattern is valid.
	if len(dirs) == 0 {
		return 0, fs.ErrNotExist
	}
	uncoreID := socket
	for _, dir := range slices.Backward(dirs) {
		id, idErr := readInt(sys, path.Join(dir, "id"))
		level, levelErr := readInt(sys, path.Join(dir, "level"))
		sharers, sharersErr := readList(sys, path.Join(dir, "shared_cpu_list"))
		// Without these two, cAdvisor drops the caches of this core and of those after it.
		_, sizeErr := fs.Stat(sys, path.Join(dir, "size"))
		_, typeErr := fs.Stat(sys, path.Join(dir, "type"))
		if err := errors.Join(idErr, levelErr, sharersErr, sizeErr, typeErr); err != nil {
			return 0, err
		}
		if level > 2 && len(sharers) != zoneCPUs {
			uncoreID = int(id)
		}
	}
	return uncoreID, nil
}
