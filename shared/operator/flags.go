// Package operator holds what the four operators share at run time: their common flags,
// the connection, the manager with its probes and metrics, and leader election.
package operator

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
)

// Flags are the settings that every operator takes.
type Flags struct {
	MetricsAddress string
	MetricsSecure  bool
	MetricsCertDir string
	// MonitoredService names the Service for which to keep a ServiceMonitor, if any.
	MonitoredService string
	HealthAddress    string
	PprofAddress     string

	LeaderElect    bool
	LeaseNamespace string
	// LeaseDuration is zero unless the user chose one.
	LeaseDuration time.Duration
}

// DefaultFlags returns the defaults. An operator changes those that the component it replaces has otherwise, then calls AddTo.
func DefaultFlags() *Flags {
	return &Flags{MetricsAddress: ":8080", HealthAddress: ":8081", LeaderElect: true}
}

// AddTo registers the flags, with the current values as their defaults.
func (f *Flags) AddTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.MetricsAddress, "metrics-bind-address", f.MetricsAddress, `Address of /metrics; "0" turns it off.`)
	flags.BoolVar(&f.MetricsSecure, "metrics-secure", f.MetricsSecure,
		"Serve metrics over HTTPS, and only to callers whom RBAC allows to get /metrics.")
	flags.StringVar(&f.MetricsCertDir, "metrics-cert-dir", f.MetricsCertDir,
		"Folder with tls.crt and tls.key for --metrics-secure. Without them the certificate is self-signed.")
	flags.StringVar(&f.MonitoredService, "service-monitor", f.MonitoredService,
		"Keep a ServiceMonitor for this Service of the operator's own namespace, where that API exists. It needs --metrics-secure.")
	flags.StringVar(&f.HealthAddress, "health-addr", f.HealthAddress, `Address of /healthz and /readyz; "0" turns them off.`)
	flags.StringVar(&f.PprofAddress, "pprof-bind-address", f.PprofAddress, "Address of /debug/pprof, which has no authentication. Off by default.")
	flags.BoolVar(&f.LeaderElect, "leader-elect", f.LeaderElect, "Act only while holding the Lease.")
	flags.StringVar(&f.LeaseNamespace, "leader-elect-resource-namespace", f.LeaseNamespace, "Namespace of the Lease.")
	flags.DurationVar(&f.LeaseDuration, "leader-elect-lease-duration", f.LeaseDuration,
		fmt.Sprintf("How long others wait for a leader that has stopped renewing. Default: %s.", DefaultLeaseDuration))
}
