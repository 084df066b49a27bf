package exporter

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics keeps the stock exporter's names and labels for the first four.
type metrics struct {
	registry       *prometheus.Registry
	callFailures   *prometheus.CounterVec
	writes         *prometheus.CounterVec
	operationDelay *prometheus.GaugeVec
	wakeupDelay    *prometheus.GaugeVec

	scans          *prometheus.CounterVec
	configValid    prometheus.Gauge
	settingsSource *prometheus.GaugeVec
}

func newMetrics(node string) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
	factory := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"node": node}, registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		registry:       registry,
		callFailures:   counter("rte_podresource_api_call_failures_total", "Calls to the kubelet's podresources API that failed.", "function_name"),
		writes:         counter("rte_noderesourcetopology_writes_total", "Writes of the node's NodeResourceTopology.", "operation", "trigger"),
		operationDelay: gauge("rte_operation_delay_milliseconds", "How long the latest scan or write took.", "operation_name", "trigger"),
		wakeupDelay:    gauge("rte_wakeup_delay_milliseconds", "Time from the scan before to the latest one.", "trigger"),
		scans:          counter("rte_scans_total", "Scans of the node, by whether they succeeded.", "result"),
		configValid:    gauge("rte_config_valid", "0 while the config file is unusable and the last good one stays in force.").WithLabelValues(),
		settingsSource: gauge("rte_kubelet_settings_source", "1 for the source that the kubelet's settings come from.", "source"),
	}
}
