package exporter

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/k8stopologyawareschedwg/podfingerprint"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/serve"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Options configure one exporter. Start from DefaultOptions.
type Options struct {
	scan.Options
	Sysfs              string
	PodResourcesSocket string
	ConfigFile         string
	NotifyFile         string
	// FingerprintStatusFile, if set, lists the pods behind the fingerprint.
	FingerprintStatusFile string

	// Policy and Scope, if set, override what the kubelet is found to have.
	Policy            topology.Policy
	Scope             topology.Scope
	ReadConfigz       bool
	KubeletCAFile     string
	KubeletConfigFile string

	// Period is the longest time between scans. With 0 there is only the one before each renewal of the Lease.
	Period time.Duration
	// ScansPerSecond is unlimited if 0.
	ScansPerSecond float64
	// Tolerance is how long scans or writes may fail before the pod turns unready and the Lease is cut.
	Tolerance time.Duration
	// Settling is how long a kubelet that has just started is given to know its resources and pods again.
	Settling time.Duration

	NoPublish    bool
	OneShot      bool
	AddOwner     bool
	ExposeTiming bool
	Pool         string
	// PodNamespace and PodName are the exporter's own. The Lease needs the first, the readiness gates both.
	PodNamespace, PodName string
	SetReadinessGates     bool

	Metrics      serve.MetricsOptions
	ProbeAddress string
}

// DefaultOptions has the stock exporter's defaults, but for the rate of scans.
func DefaultOptions() Options {
	return Options{
		FingerprintMethod:  podfingerprint.MethodWithExclusiveResources,
		Sysfs:              "/sys",
		PodResourcesSocket: "unix:///podresources/kubelet.sock",
		ConfigFile:         path.Join(exporterconfig.Dir, exporterconfig.FileName),
		ReadConfigz:        true,
		KubeletConfigFile:  "/podresources/config.yaml",
		Period:             time.Minute,
		// A scan is two calls, and the kubelet allows all its clients together 100 a second.
		ScansPerSecond:    20,
		Tolerance:         5 * time.Second,
		Settling:          30 * time.Second,
		AddOwner:          true,
		SetReadinessGates: true,
		Metrics: serve.MetricsOptions{
			Mode: serve.ModeDisabled,
			IP:   "0.0.0.0",
			Port: 2112,
			TLS:  serve.TLSOptions{Dir: "/etc/secrets/rte", CertFile: "tls.crt", KeyFile: "tls.key"},
		},
	}
}

// Validate reports every option that cannot work, by the name of its flag.
func (o Options) Validate() error {
	errs := []error{topology.Settings{TopologyManagerPolicy: o.Policy, TopologyManagerScope: o.Scope}.Validate()}
	refuse := func(bad bool, format string, args ...any) {
		if bad {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	nameFaults, poolFaults := validation.IsDNS1123Subdomain(o.NodeName), validation.IsValidLabelValue(o.Pool)
	refuse(len(nameFaults) > 0, "--hostname or NODE_NAME: %q is not the name of a Node: %s", o.NodeName, strings.Join(nameFaults, "; "))
	refuse(len(poolFaults) > 0, "--pool: %q is not a label value: %s", o.Pool, strings.Join(poolFaults, "; "))
	refuse(!slices.Contains([]string{"", podfingerprint.MethodAll, podfingerprint.MethodWithExclusiveResources}, o.FingerprintMethod),
		"--pods-fingerprint-method: %q is not all or with-exclusive-resources", o.FingerprintMethod)
	refuse(o.Period < 0, "--sleep-interval: %s is negative", o.Period)
	refuse(o.ScansPerSecond < 0, "--max-events-per-second: %v is negative", o.ScansPerSecond)
	refuse(!slices.Contains([]string{serve.ModeDisabled, serve.ModeHTTP, serve.ModeTLS}, o.Metrics.Mode),
		"--metrics-mode: %q is not disabled, http or httptls", o.Metrics.Mode)
	refuse(o.Metrics.Mode != serve.ModeDisabled && (o.Metrics.Port < 1 || o.Metrics.Port > 65535), "--metrics-port: %d is not a port", o.Metrics.Port)
	refuse(o.Metrics.Mode == serve.ModeHTTP && o.Metrics.Authorize, "--metrics-auth needs --metrics-mode=httptls, or tokens would travel in the clear")
	return errors.Join(errs...)
}
