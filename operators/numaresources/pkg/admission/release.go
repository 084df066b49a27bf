package admission

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

// The kubelet's releases in which something changed that bears on admission.
var (
	// Before, prefer-align-cpus-by-uncorecache passed over requests for part of a core.
	packsPartCoresByCache = version.MajorMinor(1, 34)
	// Before, the device manager also offered sets with zones that have none of the devices.
	skipsBareZones = version.MajorMinor(1, 36)
	// Before, distribute-cpus-across-numa took no notice of align-by-socket.
	distributesBySocket = version.MajorMinor(1, 37)
)

// runs reports whether a node's kubelet is of a release or a later one. The status may be nil.
func runs(status *corev1.NodeStatus, release *version.Version) certainty {
	if status == nil {
		return maybe
	}
	running, err := version.ParseGeneric(status.NodeInfo.KubeletVersion)
	if err != nil {
		return maybe
	}
	return certain(running.AtLeast(release))
}
