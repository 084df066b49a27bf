package topology

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/utils/cpuset"
)

// CPUSet is a sorted list of CPU IDs. Its text form is the kernel's, "0-3,8".
type CPUSet []int

// maxCPUs bounds a list, whose ranges are expanded in memory. Linux has at most 8,192 CPUs.
const maxCPUs = 10_000

func (s CPUSet) String() string { return cpuset.New(s...).String() }

// MarshalText implements encoding.TextMarshaler.
func (s CPUSet) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *CPUSet) UnmarshalText(text []byte) error {
	// Ranges may overlap, so each one counts. What is not a number is left for Parse to name.
	var count int
	for part := range strings.SplitSeq(string(text), ",") {
		from, to, _ := strings.Cut(part, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		if count += 1 + max(0, last-first); max(first, last) >= maxCPUs || count > maxCPUs {
			return fmt.Errorf("CPU list %.100q has an ID above %d, or more than %d CPUs", text, maxCPUs-1, maxCPUs)
		}
	}
	set, err := cpuset.Parse(string(text))
	if err != nil {
		return fmt.Errorf("CPU list %q: %w", text, err)
	}
	*s = set.List()
	return nil
}
