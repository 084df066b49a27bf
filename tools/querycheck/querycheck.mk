# The checks of manifests/monitoring. Their module stays out of go.work, where Prometheus would move the operators' dependencies.
QUERYCHECK := tools/querycheck

.PHONY: test-queries test-alerts

bin/querycheck: FORCE
	GOWORK=off go -C $(QUERYCHECK) build -ldflags '-s -w' -o $(CURDIR)/$@ .

test-queries: ## Parse the alert rules and the dashboard's queries with Prometheus's own code (part of make test)
	GOWORK=off go -C $(QUERYCHECK) test -count=1 -vet=off $(TESTFLAGS) .

test-alerts: bundles ## See each alert fire and stay silent (needs promtool)
	promtool test rules manifests/monitoring/alerts_test.yaml
