package kubelet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// WriteSysfs writes under root the part of /sys that topology exporters read.
func (m Machine) WriteSysfs(root string) error {
	var errs []error
	write := func(file, format string, args ...any) {
		file = filepath.Join(root, "devices/system", file)
		errs = append(errs, os.MkdirAll(filepath.Dir(file), 0o750), os.WriteFile(file, fmt.Appendf(nil, format+"\n", args...), 0o600))
	}

	var allZones, allCPUs topology.CPUSet
	for id, zone := range m.layout() {
		node := fmt.Sprintf("node/node%d", id)
		allZones = append(allZones, id)

		var distances []string
		for to := range m.Zones {
			distances = append(distances, fmt.Sprint(zone.Distances[to]))
		}
		write(node+"/distance", "%s", strings.Join(distances, " "))
		write(node+"/meminfo", "Node %d MemTotal:       %d kB\nNode %[1]d MemFree:        %[2]d kB", id, m.Zones[id].Memory>>10)
		for _, size := range m.pageSizes() {
			for _, counter := range []string{"nr_hugepages", "free_hugepages"} {
				write(fmt.Sprintf("%s/hugepages/hugepages-%dkB/%s", node, size>>10, counter), "%d", m.Zones[id].HugePages[size])
			}
		}

		var cpus topology.CPUSet
		for _, socket := range zone.Sockets {
			for _, threads := range socket.Cores {
				for _, cpu := range threads {
					name := fmt.Sprintf("cpu%d", cpu)
					write("cpu/"+name+"/topology/physical_package_id", "%d", socket.ID)
					write("cpu/"+name+"/topology/core_id", "%d", threads[0])
					write("cpu/"+name+"/topology/thread_siblings_list", "%s", threads)
					if err := os.Symlink("../../cpu/"+name, filepath.Join(root, "devices/system", node, name)); !errors.Is(err, os.ErrExist) {
						errs = append(errs, err)
					}
				}
				cpus = append(cpus, threads...)
			}
			m.writeCaches(socket, write)
		}
		write(node+"/cpulist", "%s", cpus)
		allCPUs = append(allCPUs, cpus...)
	}
	write("node/online", "%s", allZones)
	write("cpu/online", "%s", allCPUs)
	return errors.Join(errs...)
}

func (m Machine) writeCaches(socket topology.Socket, write func(file, format string, args ...any)) {
	for _, cache := range m.caches(socket) {
		for _, cpu := range cache.CPUs {
			dir := fmt.Sprintf("cpu/cpu%d/cache/index3/", cpu)
			write(dir+"id", "%d", cache.ID)
			write(dir+"level", "3")
			write(dir+"type", "Unified")
			write(dir+"size", "32768K")
			write(dir+"shared_cpu_list", "%s", cache.CPUs)
		}
	}
}
