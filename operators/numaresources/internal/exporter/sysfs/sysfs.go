// Package sysfs reads a machine's NUMA layout from the kernel's sysfs tree.
package sysfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

const (
	nodeDir = "devices/system/node"
	cpuDir  = "devices/system/cpu"
)

// Zone is one NUMA node as the kernel shows it.
type Zone struct {
	ID        int
	Distances map[int]int64
	Sockets   []topology.Socket
	// UncoreCaches is nil if the kernel does not describe them.
	UncoreCaches []topology.UncoreCache
	// Memory has the bytes of all memory, hugepages included, and of each hugepage size.
	Memory map[topology.ResourceName]int64
}

// Read returns the online NUMA nodes, sorted by ID. sys is the tree that is usually at /sys.
func Read(sys fs.FS) ([]Zone, error) {
	online, err := readList(sys, path.Join(nodeDir, "online"))
	if err != nil {
		return nil, err
	}
	if len(online) == 0 || online[len(online)-1] >= topology.MaxZones {
		return nil, fmt.Errorf("the online NUMA nodes are %q; the kubelet needs IDs from 0 to %d", online, topology.MaxZones-1)
	}
	onlineCPUs, err := readList(sys, path.Join(cpuDir, "online"))
	if err != nil {
		return nil, err
	}
	zones := make([]Zone, len(online))
	for i, id := range online {
		dir := path.Join(nodeDir, "node"+strconv.Itoa(id))
		distances, distancesErr := readDistances(sys, dir, online)
		sockets, socketsErr := readSockets(sys, dir, onlineCPUs)
		memory, memoryErr := readMemory(sys, dir)
		if err := errors.Join(distancesErr, socketsErr, memoryErr); err != nil {
			return nil, err
		}
		zones[i] = Zone{ID: id, Distances: distances, Sockets: sockets, UncoreCaches: readUncoreCaches(sys, sockets), Memory: memory}
	}
	return zones, nil
}

// readDistances pairs the file's columns with the online nodes, whose IDs may have gaps.
func readDistances(sys fs.FS, dir string, online []int) (map[int]int64, error) {
	file := path.Join(dir, "distance")
	text, err := readText(sys, file)
	if err != nil {
		return nil, err
	}
	columns := strings.Fields(text)
	if len(columns) != len(online) {
		return nil, fmt.Errorf("%s has %d distances for %d NUMA nodes", file, len(columns), len(online))
	}
	distances := make(map[int]int64, len(online))
	for i, column := range columns {
		if distances[online[i]], err = parseInt(file, column); err != nil {
			return nil, err
		}
	}
	return distances, nil
}

// readSockets groups CPUs into cores by package and core ID, as the kubelet's cAdvisor does.
func readSockets(sys fs.FS, dir string, onlineCPUs []int) ([]topology.Socket, error) {
	cpus, err := readList(sys, path.Join(dir, "cpulist"))
	if err != nil {
		return nil, err
	}
	threads := map[int64]map[int64]topology.CPUSet{}
	for _, cpu := range cpus {
		if _, online := slices.BinarySearch(onlineCPUs, cpu); !online {
			continue
		}
		dir := path.Join(cpuDir, "cpu"+strconv.Itoa(cpu), "topology")
		socket, socketErr := readInt(sys, path.Join(dir, "physical_package_id"))
		core, coreErr := readInt(sys, path.Join(dir, "core_id"))
		if err := errors.Join(socketErr, coreErr); err != nil {
			return nil, err
		}
		if threads[socket] == nil {
			threads[socket] = map[int64]topology.CPUSet{}
		}
		threads[socket][core] = append(threads[socket][core], cpu)
	}
	var sockets []topology.Socket
	for _, id := range slices.Sorted(maps.Keys(threads)) {
		cores := slices.SortedFunc(maps.Values(threads[id]), func(a, b topology.CPUSet) int { return cmp.Compare(a[0], b[0]) })
		sockets = append(sockets, topology.Socket{ID: int(id), Cores: cores})
	}
	return sockets, nil
}

var (
	memTotal     = regexp.MustCompile(`MemTotal:\s+(\d+) kB`)
	hugePagesDir = regexp.MustCompile(`^hugepages-(\d+)kB$`)
)

func readMemory(sys fs.FS, dir string) (map[topology.ResourceName]int64, error) {
	file := path.Join(dir, "meminfo")
	text, err := readText(sys, file)
	if err != nil {
		return nil, err
	}
	match := memTotal.FindStringSubmatch(text)
	if match == nil {
		return nil, fmt.Errorf("%s has no MemTotal line", file)
	}
	total, err := parseInt(file, match[1])
	if err != nil {
		return nil, err
	}
	memory := map[topology.ResourceName]int64{}
	if memory[topology.ResourceMemory], err = bytesOf(file, total, 1); err != nil {
		return nil, err
	}

	// A zone without memory, or a kernel without hugepages, lacks the directory.
	sizes, err := fs.ReadDir(sys, path.Join(dir, "hugepages"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, size := range sizes {
		match := hugePagesDir.FindStringSubmatch(size.Name())
		if match == nil {
			continue
		}
		file := path.Join(dir, "hugepages", size.Name(), "nr_hugepages")
		pageKiB, sizeErr := parseInt(file, match[1])
		pages, pagesErr := readInt(sys, file)
		if err := errors.Join(sizeErr, pagesErr); err != nil {
			return nil, err
		}
		if memory[HugePagesResource(pageKiB<<10)], err = bytesOf(file, pages, pageKiB); err != nil {
			return nil, err
		}
	}
	return memory, nil
}

// HugePagesResource returns the resource name for pages of a size in bytes, such as hugepages-2Mi.
func HugePagesResource(pageSize int64) topology.ResourceName {
	return topology.ResourceName(topology.HugePagesPrefix + resource.NewQuantity(pageSize, resource.BinarySI).String())
}

func bytesOf(file string, count, unitKiB int64) (int64, error) {
	if count < 0 || count > topology.MaxAmount>>10/max(unitKiB, 1) {
		return 0, fmt.Errorf("%s: %d times %d KiB is not an amount of memory", file, count, unitKiB)
	}
	return count * unitKiB << 10, nil
}

func readText(sys fs.FS, file string) (string, error) {
	data, err := fs.ReadFile(sys, file)
	return strings.TrimSpace(string(data)), err
}

func readList(sys fs.FS, file string) (topology.CPUSet, error) {
	text, err := readText(sys, file)
	if err != nil {
		return nil, err
	}
	var ids topology.CPUSet
	if err := ids.UnmarshalText([]byte(text)); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return ids, nil
}

func readInt(sys fs.FS, file string) (int64, error) {
	text, err := readText(sys, file)
	if err != nil {
		return 0, err
	}
	return parseInt(file, text)
}

func parseInt(file, text string) (int64, error) {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", file, err)
	}
	return value, nil
}
