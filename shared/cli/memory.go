package cli

import (
	"os"
	"runtime/debug"
)

// CollectGarbageAt lets the heap grow by that percentage between collections, unless GOGC is set.
// Go's default of 100 doubles a heap that is mostly a long-lived cache.
func CollectGarbageAt(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
