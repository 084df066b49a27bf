// Package enum checks a field that takes one of a few words, in input that no API server has seen.
package enum

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Check returns an error that lists the allowed words, unless value is one of them or is unset.
func Check[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}
