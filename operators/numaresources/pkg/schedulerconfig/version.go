package schedulerconfig

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// OldestServer is the oldest Kubernetes release that numa-scheduler works with: that of OpenShift 4.18.
const OldestServer = "1.31"

// CheckServerVersion returns an error, fit for a status message, if numa-scheduler cannot work with
// an API server that reports this gitVersion.
func CheckServerVersion(gitVersion string) error {
	server, err := version.ParseGeneric(gitVersion)
	if err != nil {
		return fmt.Errorf("reading the API server's version: %w", err)
	}
	if server.LessThan(version.MustParseGeneric(OldestServer)) {
		return fmt.Errorf("the API server is Kubernetes %s, and numa-scheduler needs %s or later", server, OldestServer)
	}
	return nil
}
