package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
)

var (
	promQL = parser.NewParser(parser.Options{})

	labelInAnnotation = regexp.MustCompile(`\$labels\.(\w+)`)
	labelInLegend     = regexp.MustCompile(`\{\{\s*(\w+)\s*\}\}`)
)

// query is an alert's or a panel's.
type query struct {
	title, text string
	// shown are the labels of its result that a person is shown.
	shown []string
}

func loadQueries(dir string) ([]query, error) {
	alerts, alertsErr := loadAlerts(dir)
	queries, err := loadPanels(dir)
	for _, alert := range alerts {
		q := query{title: "alert " + alert.Alert, text: alert.Expr}
		for _, annotation := range alert.Annotations {
			q.shown = append(q.shown, captured(labelInAnnotation, annotation)...)
		}
		queries = append(queries, q)
	}
	return queries, errors.Join(alertsErr, err)
}

// loadAlerts checks the files as Prometheus does when it loads them.
func loadAlerts(dir string) ([]rulefmt.Rule, error) {
	files, err := filepath.Glob(filepath.Join(dir, "rules", "*.yaml"))
	if len(files) == 0 {
		return nil, errors.Join(err, fmt.Errorf("%s has no rules", dir))
	}
	var alerts []rulefmt.Rule
	for _, file := range files {
		parsed, errs := rulefmt.ParseFile(file, false, model.LegacyValidation, promQL, slog.Default())
		if len(errs) > 0 {
			return nil, errors.Join(errs...)
		}
		for _, group := range parsed.Groups {
			alerts = append(alerts, group.Rules...)
		}
	}
	return alerts, nil
}

// panel is a panel of Grafana's, or the dashboard or a row that holds others.
type panel struct {
	Title   string
	Panels  []panel
	Targets []struct{ Expr, LegendFormat string }
}

func loadPanels(dir string) ([]query, error) {
	content, err := os.ReadFile(filepath.Join(dir, "dashboard.json"))
	if err != nil {
		return nil, err
	}
	var dashboard panel
	if err := json.Unmarshal(content, &dashboard); err != nil {
		return nil, fmt.Errorf("reading the dashboard: %w", err)
	}
	return dashboard.queries(), nil
}

func (p panel) queries() []query {
	var queries []query
	for _, target := range p.Targets {
		queries = append(queries, query{
			title: "panel " + p.Title,
			text:  strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"),
			shown: captured(labelInLegend, target.LegendFormat),
		})
	}
	for _, inner := range p.Panels {
		queries = append(queries, inner.queries()...)
	}
	return queries
}

func captured(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}
