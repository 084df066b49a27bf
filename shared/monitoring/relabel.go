package monitoring

import "strings"

// WithClusterID returns the rules that give a hosted cluster's metrics the label by which HyperShift knows them.
func WithClusterID(id string) []Relabel {
	if id == "" {
		return nil
	}
	// To Prometheus, $ in a replacement starts a reference to a match.
	return []Relabel{{Action: "replace", TargetLabel: "_id", Replacement: strings.ReplaceAll(id, "$", "$$")}}
}
