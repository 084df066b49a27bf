package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
)

// targetLabels are those that Prometheus gives a pod's series. It renames a series' own label of such a name.
var targetLabels = []model.LabelName{model.JobLabel, model.InstanceLabel, "namespace", "pod", "container", "service", "endpoint"}

// checkScrape returns an error for each need that the queries have of a job and that its page does not meet.
func checkScrape(queries []query, job string, page io.Reader) error {
	series, err := readSeries(job, page)
	if err != nil {
		return err
	}
	var errs []error
	asked := false
	for _, q := range queries {
		needs, err := q.needs()
		errs = append(errs, err)
		for _, n := range needs {
			if matcher := n.job(); matcher == nil || !matcher.Matches(job) {
				continue
			}
			if asked = true; !slices.ContainsFunc(series, n.isMetBy) {
				errs = append(errs, fmt.Errorf("%s: job %s has no series %s with the labels %v", q.title, job, n.selector, n.labels))
			}
		}
	}
	if !asked {
		errs = append(errs, fmt.Errorf("no query reads job %q", job))
	}
	return errors.Join(errs...)
}

// readSeries returns the series that Prometheus would store for a page.
func readSeries(job string, page io.Reader) ([]model.Metric, error) {
	text := expfmt.NewTextParser(model.UTF8Validation)
	families, err := text.TextToMetricFamilies(page)
	if err != nil {
		return nil, fmt.Errorf("reading the metrics: %w", err)
	}
	series := []model.Metric{{model.MetricNameLabel: "up"}}
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			return nil, fmt.Errorf("reading the metrics: %w", err)
		}
		for _, sample := range samples {
			series = append(series, sample.Metric)
		}
	}
	for _, metric := range series {
		for _, name := range targetLabels {
			if _, clashes := metric[name]; clashes && isOurs(metric) {
				return nil, fmt.Errorf("%s has a label %s, which Prometheus would rename", metric, name)
			}
			metric[name] = model.LabelValue(job)
		}
	}
	return series, nil
}

func isOurs(metric model.Metric) bool {
	return strings.HasPrefix(string(metric[model.MetricNameLabel]), "nodeworks_")
}

// job returns nil for a selector that names none.
func (n need) job() *labels.Matcher {
	for _, matcher := range n.selector.LabelMatchers {
		if matcher.Name == model.JobLabel {
			return matcher
		}
	}
	return nil
}

func (n need) isMetBy(metric model.Metric) bool {
	for _, matcher := range n.selector.LabelMatchers {
		if value, has := metric[model.LabelName(matcher.Name)]; !has || !matcher.Matches(string(value)) {
			return false
		}
	}
	return !slices.ContainsFunc(n.labels, func(label string) bool {
		_, has := metric[model.LabelName(label)]
		return !has
	})
}
