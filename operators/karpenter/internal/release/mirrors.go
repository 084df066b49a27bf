package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Mirror is another place for the images at or below Source.
type Mirror struct {
	Source, Mirror string
	// DigestsOnly leaves out tags, whose content the mirror's owner could choose.
	DigestsOnly bool
}

// ParseMirrors reads source=mirror,source=mirror. A source may be repeated.
func ParseMirrors(list string) ([]Mirror, error) {
	var mirrors []Mirror
	for pair := range strings.SplitSeq(list, ",") {
		// HyperShift writes an empty list as "=".
		if pair = strings.TrimSpace(pair); pair == "" || pair == "=" {
			continue
		}
		source, mirror, _ := strings.Cut(pair, "=")
		if source == "" || mirror == "" {
			return nil, fmt.Errorf("%q is not source=mirror", pair)
		}
		mirrors = append(mirrors, Mirror{Source: source, Mirror: mirror})
	}
	return mirrors, nil
}

// locations returns where to look for an image: the mirrors of the longest source first, and the image itself last.
func locations(image string, mirrors []Mirror) []string {
	var found []string
	for _, mirror := range slices.SortedStableFunc(slices.Values(mirrors), func(a, b Mirror) int { return cmp.Compare(len(b.Source), len(a.Source)) }) {
		rest, matches := below(image, mirror.Source)
		location := strings.TrimSuffix(mirror.Mirror, "/") + rest
		if matches && (!mirror.DigestsOnly || strings.Contains(image, "@")) && location != image && !slices.Contains(found, location) {
			found = append(found, location)
		}
	}
	return append(found, image)
}

// below returns what follows a registry, namespace or repository in an image's name, if the image is in it.
func below(image, scope string) (rest string, inside bool) {
	scope = strings.TrimSuffix(scope, "/")
	rest, inside = strings.CutPrefix(image, scope)
	// After a host, a colon starts a port, which makes it another registry.
	return rest, inside && (rest == "" || rest[0] == '/' || rest[0] == '@' || rest[0] == ':' && strings.Contains(scope, "/"))
}
