package testenv

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Samples returns the lines of a metric that the controllers of this process export, and that hold all of parts.
func Samples(metric string, parts ...string) []string {
	page := httptest.NewRecorder()
	promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{ErrorHandling: promhttp.PanicOnError}).ServeHTTP(page, &http.Request{})
	return slices.DeleteFunc(strings.Split(page.Body.String(), "\n"), func(line string) bool {
		return !strings.HasPrefix(line, metric+"{") || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	})
}
