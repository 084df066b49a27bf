package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter"
)

// flagOfKey maps each key of the stock exporter's daemon config, with dots for nesting, to its flag.
var flagOfKey = map[string]string{
	"global.debug":      "debug",
	"global.verbose":    "v",
	"global.kubeconfig": "kubeconfig",

	"nrtUpdater.noPublish":   "no-publish",
	"nrtUpdater.oneShot":     "oneshot",
	"nrtUpdater.hostname":    "hostname",
	"nrtUpdater.patchMode":   "patch-mode",
	"nrtUpdater.patchResync": "patch-resync",

	"resourceMonitor.namespace":                   "watch-namespace",
	"resourceMonitor.sysfsRoot":                   "sysfs",
	"resourceMonitor.refreshNodeResources":        "refresh-node-resources",
	"resourceMonitor.podSetFingerprint":           "pods-fingerprint",
	"resourceMonitor.podSetFingerprintMethod":     "pods-fingerprint-method",
	"resourceMonitor.podSetFingerprintStatusFile": "pods-fingerprint-status-file",
	"resourceMonitor.exposeTiming":                "expose-timing",
	"resourceMonitor.excludeTerminalPods":         "exclude-terminal-pods",

	"topologyExporter.kubeletConfigFile":        "kubelet-config-file",
	"topologyExporter.podResourcesSocketPath":   "podresources-socket",
	"topologyExporter.sleepInterval":            "sleep-interval",
	"topologyExporter.podReadinessEnable":       "podreadiness",
	"topologyExporter.notifyFilePath":           "notify-file",
	"topologyExporter.maxEventPerTimeUnit":      "max-events-per-second",
	"topologyExporter.timeUnitToLimitEvents":    "events-time-unit",
	"topologyExporter.addNRTOwnerEnable":        "add-nrt-owner",
	"topologyExporter.referenceContainer":       "reference-container",
	"topologyExporter.metricsMode":              "metrics-mode",
	"topologyExporter.metricsPort":              "metrics-port",
	"topologyExporter.metricsAddress":           "metrics-ip",
	"topologyExporter.metricsTLS.certsDir":      "metrics-certs-dir",
	"topologyExporter.metricsTLS.certFile":      "metrics-cert-file",
	"topologyExporter.metricsTLS.keyFile":       "metrics-key-file",
	"topologyExporter.metricsTLS.wantCliAuth":   "metrics-want-cli-auth",
	"topologyExporter.metricsTLS.minTLSVersion": "metrics-tls-min-version",
	"topologyExporter.metricsTLS.cipherSuites":  "metrics-tls-cipher-suites",
}

type treeValue struct {
	file string
	json json.RawMessage
}

// applyConfigTree sets unset flags from ROOT/daemon/config.yaml and then the files of
// ROOT/daemon/config.yaml.d, of which later names win. All of them are optional.
func applyConfigTree(flags *pflag.FlagSet, root string) error {
	main := filepath.Join(root, "daemon", "config.yaml")
	files := []string{main}
	entries, err := os.ReadDir(main + ".d")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		// Stat follows the links that a ConfigMap volume is made of.
		file := filepath.Join(main+".d", entry.Name())
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			files = append(files, file)
		}
	}

	values := map[string]treeValue{}
	for _, file := range files {
		data, err := exporter.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		var sections map[string]json.RawMessage
		if err := yaml.Unmarshal(data, &sections); err != nil {
			return fmt.Errorf("reading %s: %w", file, err)
		}
		flatten(file, "", sections, values)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		flag := flags.Lookup(flagOfKey[key])
		switch {
		case flag == nil:
			klog.Background().Info("Ignoring an unknown key", "file", values[key].file, "key", key)
		case !flag.Changed:
			if err := flags.Set(flag.Name, flagText(flag, values[key].json)); err != nil {
				return fmt.Errorf("%s: %s: %w", values[key].file, key, err)
			}
		}
	}
	return nil
}

// flatten files each leaf under its dotted key. A key without a value is no leaf.
func flatten(file, prefix string, object map[string]json.RawMessage, into map[string]treeValue) {
	for key, value := range object {
		var nested map[string]json.RawMessage
		if json.Unmarshal(value, &nested) == nil {
			flatten(file, prefix+key+".", nested, into)
		} else {
			into[prefix+key] = treeValue{file, value}
		}
	}
}

func flagText(flag *pflag.Flag, value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	// The stock exporter reads a bare number as nanoseconds.
	if flag.Value.Type() == "duration" {
		return string(value) + "ns"
	}
	return string(value)
}
