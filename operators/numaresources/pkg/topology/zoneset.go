package topology

import (
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"
)

// MaxZones bounds zone IDs, as the kubelet's own bit masks do.
const MaxZones = 64

// ZoneSet is a set of zone IDs: bit n stands for zone n. Its text form is "0,2,3".
type ZoneSet uint64

// NewZoneSet returns the set of the given IDs, each of which must be in [0, MaxZones).
func NewZoneSet(ids ...int) ZoneSet {
	var set ZoneSet
	for _, id := range ids {
		set |= 1 << id
	}
	return set
}

// Has reports whether a zone is in the set.
func (s ZoneSet) Has(id int) bool { return s&(1<<id) != 0 }

// Len returns the number of zones in the set.
func (s ZoneSet) Len() int { return bits.OnesCount64(uint64(s)) }

// All yields the IDs from the lowest up.
func (s ZoneSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(s); rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros64(rest)) {
				return
			}
		}
	}
}

func (s ZoneSet) String() string {
	var text []byte
	for id := range s.All() {
		if len(text) > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(id), 10)
	}
	return string(text)
}

// MarshalText implements encoding.TextMarshaler.
func (s ZoneSet) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *ZoneSet) UnmarshalText(text []byte) error {
	*s = 0
	if len(text) == 0 {
		return nil
	}
	for field := range strings.SplitSeq(string(text), ",") {
		id, err := parseZoneID(field)
		if err != nil {
			return err
		}
		*s |= NewZoneSet(id)
	}
	return nil
}

func parseZoneID(text string) (int, error) {
	id, err := strconv.Atoi(text)
	if err != nil || id < 0 || id >= MaxZones {
		return 0, fmt.Errorf("%q is not a zone ID from 0 to %d", text, MaxZones-1)
	}
	return id, nil
}

const zonePrefix = "node-"

// ZoneName returns the name that a zone has in a NodeResourceTopology.
func ZoneName(id int) string { return zonePrefix + strconv.Itoa(id) }

func parseZoneName(name string) (int, error) {
	id, found := strings.CutPrefix(name, zonePrefix)
	if !found {
		return 0, fmt.Errorf("zone name %q does not start with %q", name, zonePrefix)
	}
	return parseZoneID(id)
}
