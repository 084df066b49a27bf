package numa

import (
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/shared/brief"
)

// Amount writes a count, or bytes of memory rounded down to a tenth of their unit.
func Amount(name corev1.ResourceName, amount int64) string {
	if !topology.IsMemory(name) || amount < 1<<10 {
		return strconv.FormatInt(amount, 10)
	}
	value := float64(amount) / (1 << 10)
	units := []string{"Ki", "Mi", "Gi", "Ti"}
	for value >= 1<<10 && len(units) > 1 {
		value, units = value/(1<<10), units[1:]
	}
	return strconv.FormatFloat(math.Floor(value*10)/10, 'f', -1, 64) + units[0]
}

// ZoneNames names zones as a NodeResourceTopology does.
func ZoneNames(zones topology.ZoneSet) []string {
	var names []string
	for id := range zones.All() {
		names = append(names, topology.ZoneName(id))
	}
	return names
}

// Some lists as many names as fit in a table's cell.
func Some(names []string) string { return brief.List(names, 3) }
