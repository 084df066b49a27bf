// Package pick chooses the demo's chapters and the benchmark's suites by name.
package pick

import (
	"fmt"
	"slices"
	"strings"
)

// ByName returns the named items in the order of all, or all of them if no name is given.
func ByName[T any](all []T, nameOf func(T) string, names []string) ([]T, error) {
	if len(names) == 0 {
		return all, nil
	}
	var known []string
	var picked []T
	for _, item := range all {
		known = append(known, nameOf(item))
		if slices.Contains(names, nameOf(item)) {
			picked = append(picked, item)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is not one of: %s", name, strings.Join(known, ", "))
		}
	}
	return picked, nil
}
