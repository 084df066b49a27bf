package topology

import (
	"fmt"
	"regexp"

	"k8s.io/utils/cpuset"
)

// CPUSet is a sorted list of CPU IDs. Its text form is the kernel's, "0-3,8".
type CPUSet []int

// Linux has at most 8,192 CPUs, and a range is expanded in memory.
var hugeCPUID = regexp.MustCompile(`\d{5}`)

func (s CPUSet) String() string { return cpuset.New(s...).String() }

// MarshalText implements encoding.TextMarshaler.
func (s CPUSet) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *CPUSet) UnmarshalText(text []byte) error {
	if hugeCPUID.Match(text) {
		return fmt.Errorf("CPU list %q has an ID above 9999", text)
	}
	set, err := cpuset.Parse(string(text))
	if err != nil {
		return fmt.Errorf("CPU list %q: %w", text, err)
	}
	*s = set.List()
	return nil
}
