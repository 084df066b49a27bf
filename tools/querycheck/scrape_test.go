package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAScrapeMustHoldWhatAQueryNames(t *testing.T) {
	const page = `
nodeworks_sets{kind="a",name="b"} 1
nodeworks_pods{name="b"} 1
# TYPE nodeworks_seconds histogram
nodeworks_seconds_bucket{le="+Inf"} 1
`
	for _, c := range []struct{ text, shown, fault string }{
		{`max by (namespace, kind) (nodeworks_sets{job="j", kind="a"}) unless on () up{job="j"}`, "kind", ""},
		{`nodeworks_sets{job="j"} and on (name) nodeworks_pods{job=~"i|j"} or elsewhere{job="i"}`, "kind", ""},
		{`histogram_quantile(0.9, sum by (le) (rate(nodeworks_seconds_bucket{job="j"}[5m])))`, "", ""},
		{`nodeworks_set{job="j"}`, "", "no series"},
		{`nodeworks_sets{job="j", kind="A"}`, "", "no series"},
		{`nodeworks_sets{job="j", kinds!="b"}`, "", "no series"},
		{`sum by (kind) (rate(nodeworks_pods{job="j"}[5m]))`, "", "no series"},
		{`nodeworks_sets{job="j"} and on (kind) nodeworks_pods{job="j"}`, "", "no series"},
		{`nodeworks_sets{job="j"} or on (name) nodeworks_pods{job="j"}`, "kind", "no series"},
		{`topk(1, nodeworks_pods{job="j"})`, "kind", "no series"},
		{`sum by (name) (nodeworks_sets{job="j"})`, "kind", "drops it"},
		{`histogram_quantile(0.9, sum(nodeworks_seconds_bucket{job="j"}))`, "", "drops it"},
		{`nodeworks_sets{job="i"}`, "", "no query reads"},
		{`rate(nodeworks_sets{job="j"})`, "", "expected type range vector"},
	} {
		err := checkScrape([]query{{text: c.text, shown: strings.Fields(c.shown)}}, "j", strings.NewReader(page))
		if g := NewWithT(t); c.fault == "" {
			g.Expect(err).To(Succeed(), c.text)
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(c.fault)), c.text)
		}
	}
}

func TestALabelThatPrometheusWouldRenameIsRefused(t *testing.T) {
	err := checkScrape(nil, "j", strings.NewReader(`nodeworks_sets{namespace="a"} 1`+"\n"))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("would rename")))
}
