// Package exporterconfig defines the exporter's config file, which the operator writes and the
// exporter follows without a restart. The stock exporter reads the same file and ignores the extra keys.
package exporterconfig

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

const (
	// Dir is where the exporter looks for FileName unless told otherwise.
	Dir = "/etc/resource-topology-exporter"
	// FileName is the file's name, and so its key in a ConfigMap.
	FileName = "config.yaml"
)

// The readiness gates that the exporter sets on its own pod.
const (
	ConditionFetched = "PodresourcesFetched"
	ConditionUpdated = "NodeTopologyUpdated"
)

// Config is the content of the file.
type Config struct {
	// Kubelet is used when the kubelet itself cannot be asked. Setting cpuManagerPolicy
	// says that the policy options given here are all that the kubelet has.
	Kubelet topology.Settings `json:"kubelet,omitzero"`
	// ResourceExclude maps a node's name, or "*", to the resources that are not exported.
	ResourceExclude map[string][]topology.ResourceName `json:"resourceExclude,omitempty"`
	// PodExclude picks the pods that count for neither use nor the fingerprint.
	PodExclude []PodPattern `json:"podExclude,omitempty"`
}

// PodPattern matches a pod when both of its globs do.
type PodPattern struct {
	NamespacePattern string `json:"namespacePattern"`
	NamePattern      string `json:"namePattern"`
}

// Validate reports every malformed glob and unknown policy.
func (c Config) Validate() error {
	var errs []error
	if err := c.Kubelet.Validate(); err != nil {
		errs = append(errs, fmt.Errorf("kubelet: %w", err))
	}
	for i, pattern := range c.PodExclude {
		for _, glob := range []string{pattern.NamespacePattern, pattern.NamePattern} {
			if _, err := path.Match(glob, ""); err != nil {
				errs = append(errs, fmt.Errorf("podExclude[%d]: %q: %w", i, glob, err))
			}
		}
	}
	return errors.Join(errs...)
}

// ExcludesPod reports whether a pod matches PodExclude.
func (c Config) ExcludesPod(namespace, name string) bool {
	return slices.ContainsFunc(c.PodExclude, func(p PodPattern) bool {
		return matches(p.NamespacePattern, namespace) && matches(p.NamePattern, name)
	})
}

// ExcludesResource reports whether ResourceExclude hides a resource on a node.
func (c Config) ExcludesResource(node string, name topology.ResourceName) bool {
	return slices.Contains(c.ResourceExclude["*"], name) || slices.Contains(c.ResourceExclude[node], name)
}

func matches(glob, text string) bool {
	matched, err := path.Match(glob, text)
	return err == nil && matched
}
