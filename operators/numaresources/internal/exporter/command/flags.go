package command

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter"
)

// flagValues are the options, and the flags that do not map to one directly.
type flagValues struct {
	options     exporter.Options
	fingerprint bool
	maxEvents   int64
	eventsUnit  time.Duration
	dump        string
}

func addFlags(flags *pflag.FlagSet) *flagValues {
	v := &flagValues{options: exporter.DefaultOptions()}
	o := &v.options
	text := func(value *string, name, usage string) { flags.StringVar(value, name, *value, usage) }
	toggle := func(value *bool, name, usage string) { flags.BoolVar(value, name, *value, usage) }

	text(&o.NodeName, "hostname", "Name of this Node. Default: $NODE_NAME, or the host name.")
	text(&o.Sysfs, "sysfs", "Where the host's /sys is mounted.")
	text(&o.PodResourcesSocket, "podresources-socket", "The kubelet's podresources socket.")
	text(&o.ConfigFile, "config", "Optional file of excluded pods and resources, and fallback kubelet settings. Changes apply at once.")
	text(&o.Namespace, "watch-namespace", "Count only the pods of this namespace as use.")

	text((*string)(&o.Policy), "topology-manager-policy", "Publish this policy, whatever the kubelet has.")
	text((*string)(&o.Scope), "topology-manager-scope", "Publish this scope, whatever the kubelet has.")
	toggle(&o.ReadConfigz, "kubelet-configz", "Ask the kubelet's /configz for its settings.")
	text(&o.KubeletCAFile, "kubelet-ca-file", "Optional CAs to trust for /configz, besides the cluster's.")
	text(&o.KubeletConfigFile, "kubelet-config-file", "Optional kubelet config file, for when neither /configz nor --config has its settings.")

	flags.DurationVar(&o.Period, "sleep-interval", o.Period, "Longest time between scans; 0 for no limit. Pod events cause a scan regardless.")
	flags.Int64Var(&v.maxEvents, "max-events-per-second", int64(o.ScansPerSecond), "Most scans a second; 0 for no limit.")
	text(&o.NotifyFile, "notify-file", "Also scan whenever this file is touched.")
	toggle(&o.OneShot, "oneshot", "Publish once and exit.")
	toggle(&o.NoPublish, "no-publish", "Scan, but write no topology and no Lease.")

	flags.BoolVar(&v.fingerprint, "pods-fingerprint", true, "Publish the fingerprint of the node's pods, which the stock scheduler needs.")
	text(&o.FingerprintMethod, "pods-fingerprint-method", "Which pods the fingerprint covers: all, or with-exclusive-resources.")
	text(&o.FingerprintStatusFile, "pods-fingerprint-status-file", "List the pods behind the fingerprint in this file.")
	toggle(&o.FingerprintOmitsFinished, "exclude-terminal-pods", "Leave finished pods out of the fingerprint. They never count as use.")

	toggle(&o.AddOwner, "add-nrt-owner", "Make the Node the topology's owner, so that they are deleted together.")
	text(&o.Pool, "pool", "Label the topology and the Lease with this pool.")
	toggle(&o.ExposeTiming, "expose-timing", "Note in annotations how long the exporter slept before a write.")
	text(&o.PodNamespace, "pod-namespace", "Namespace of this pod and of the Lease. Default: $REFERENCE_NAMESPACE. Without it there is no Lease.")
	text(&o.PodName, "pod-name", "Name of this pod. Default: $REFERENCE_POD_NAME.")
	toggle(&o.SetReadinessGates, "podreadiness", "Set this pod's readiness gates, if its name and namespace are known.")
	text(&o.ProbeAddress, "health-probe-bind-address", "Serve /healthz and /readyz at this address, such as :8081.")

	text(&o.Metrics.Mode, "metrics-mode", "How to serve metrics: disabled, http or httptls.")
	text(&o.Metrics.IP, "metrics-ip", "Address to serve metrics at.")
	flags.IntVar(&o.Metrics.Port, "metrics-port", o.Metrics.Port, "Port to serve metrics at.")
	toggle(&o.Metrics.Authorize, "metrics-auth", "Serve metrics only to bearer tokens that may get /metrics.")
	text(&o.Metrics.TLS.Dir, "metrics-certs-dir", "Directory of the serving certificate. One is made up while it has none.")
	text(&o.Metrics.TLS.CertFile, "metrics-cert-file", "Name of the certificate in that directory.")
	text(&o.Metrics.TLS.KeyFile, "metrics-key-file", "Name of the key in that directory.")
	toggle(&o.Metrics.TLS.RequireClientCert, "metrics-want-cli-auth", "Demand a client certificate from one of the system's CAs.")
	text(&o.Metrics.TLS.MinVersion, "metrics-tls-min-version", "Lowest TLS version, such as VersionTLS13. Default: VersionTLS12.")
	flags.StringSliceVar(&o.Metrics.TLS.CipherSuites, "metrics-tls-cipher-suites", nil, "Cipher suites for TLS 1.2, by their IANA names.")

	flags.Bool("debug", false, "The same as -v=4.")
	text(&v.dump, "dump-config", `Show the settings in force: "-" on standard output, ".log" in the log, ".andexit" on standard output and then exit.`)

	v.addHidden(flags)
	return v
}

// addHidden adds the stock exporter's other flags. The first four choose between ways of working that ours does not have.
func (v *flagValues) addHidden(flags *pflag.FlagSet) {
	hidden := pflag.NewFlagSet("hidden", pflag.ContinueOnError)
	hidden.Bool("patch-mode", false, "")
	hidden.Int("patch-resync", 0, "")
	hidden.Bool("refresh-node-resources", true, "")
	hidden.String("reference-container", "", "")
	hidden.DurationVar(&v.eventsUnit, "events-time-unit", time.Second, "")
	logging := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(logging)
	hidden.AddGoFlagSet(logging)
	hidden.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains([]string{"v", "vmodule", "logtostderr"}, f.Name) {
			f.Hidden = true
			flags.AddFlag(f)
		}
	})
}

func (v *flagValues) resolve() (exporter.Options, error) {
	options := v.options
	options.Metrics.Mode = strings.ToLower(options.Metrics.Mode)
	options.FingerprintMethod = strings.ToLower(options.FingerprintMethod)
	if !v.fingerprint {
		options.FingerprintMethod = ""
	}
	options.Metrics.TLS.CipherSuites = strings.Fields(strings.Join(options.Metrics.TLS.CipherSuites, " "))
	if v.eventsUnit <= 0 {
		return options, fmt.Errorf("timeUnitToLimitEvents: %s is not positive", v.eventsUnit)
	}
	options.ScansPerSecond = float64(v.maxEvents) / v.eventsUnit.Seconds()
	return options, options.Validate()
}
