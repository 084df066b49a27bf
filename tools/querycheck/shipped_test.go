package main

import (
	"os"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

const shipped = "../../manifests/monitoring"

// jobs are those whose pods the e2e suite scrapes and gives to this command.
var jobs = []string{
	"karpenter-operator-metrics", "kube-scheduler-operator-metrics", "machineset-operator-metrics", "numaresources-operator-metrics",
	"resource-topology-exporter", "numa-scheduler",
}

func TestEveryQueryParsesAndReadsOnlyJobsThatTheSuiteChecks(t *testing.T) {
	g := NewWithT(t)
	queries, err := loadQueries(shipped)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(queries).To(ContainElement(Satisfy(func(q query) bool { return q.title == "panel Firing alerts" })))
	for _, q := range queries {
		needs, err := q.needs()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(needs).NotTo(BeEmpty(), q.title)
		for _, n := range needs {
			checked := n.job() != nil && slices.ContainsFunc(jobs, n.job().Matches)
			g.Expect(checked || n.selector.Name == "ALERTS").To(BeTrue(), "%s: %s", q.title, n.selector)
		}
	}
}

func TestEveryAlertHasASeverityARunbookAndATest(t *testing.T) {
	g := NewWithT(t)
	alerts, err := loadAlerts(shipped)
	g.Expect(err).NotTo(HaveOccurred())
	var names []string
	for _, alert := range alerts {
		names = append(names, alert.Alert)
		g.Expect(alert.For).To(BeNumerically(">", 0), alert.Alert)
		g.Expect(alert.Labels).To(HaveKeyWithValue("severity", BeElementOf("warning", "critical")), alert.Alert)
		g.Expect(alert.Annotations).To(And(HaveKey("summary"), HaveKey("description"), HaveKey("runbook_url")), alert.Alert)
	}
	for file, pattern := range map[string]string{
		"../../docs/monitoring.md":    `(?m)^### (Nodeworks\w+)$`,
		shipped + "/alerts_test.yaml": `alertname="(\w+)"`,
	} {
		content, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(distinct(captured(regexp.MustCompile(pattern), string(content)))).To(ConsistOf(distinct(names)), file)
	}
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
