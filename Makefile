# Needs only Go and make. `make help` lists the targets.

SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

# One setting for every build, or Kubernetes compiles once for each. Binaries are stripped, so DWARF is wasted work.
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -trimpath -buildvcs=false -gcflags=all=-dwarf=false

VERSION ?= 0.0.0-devel
PROJECT := github.com/nodeworks-operators/nodeworks
MODULES := $(patsubst %/go.mod,%,$(wildcard shared/go.mod operators/*/go.mod tools/go.mod e2e/go.mod))
PACKAGES ?= $(MODULES:%=./%/...)
PLUGIN := tools/kubectl-nodeworks
COMMANDS := $(wildcard operators/*/cmd/*) $(PLUGIN)
BINARIES := $(addprefix bin/,$(notdir $(COMMANDS)))

include tools/pinned/pinned.mk
include tools/release/release.mk
include tools/querycheck/querycheck.mk
include e2e/e2e.mk

LDFLAGS := -s -w -X $(PROJECT)/shared/cli.version=$(VERSION) $(KUBERNETES_STAMP)

.PHONY: help build test fuzz test-deps lint generate demo bench clean FORCE

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: $(BINARIES) ## Build the binaries into bin/

# gRPC's debug pages would keep the linker from dropping unused methods: a fifth of a binary that runs on every node.
build-flags = $(if $(findstring resource-topology-exporter,$1),-tags grpcnotrace) -ldflags '$(LDFLAGS)'

$(BINARIES): bin/%: FORCE
	@echo 'Building $@'
	@go build $(call build-flags,$*) -o $@ ./$(filter %/$*,$(COMMANDS))

test-deps: build $(CLUSTER) bin/stock bin/karpenter bin/tools/release ## Build what tests run; after this, plain `go test` works too

# Tests mostly wait for an API server, so more run at once than there are cores.
test: test-deps $(if $(filter file,$(origin PACKAGES)),test-queries) ## Run every test (narrow with PACKAGES=./shared/... TESTFLAGS='-run Name')
	go test -count=1 -vet=off -p 3 -parallel 8 -timeout 20m $(TESTFLAGS) $(PACKAGES)

FUZZTIME ?= 20s

# `go test -fuzz` would compile Kubernetes again, with coverage counters. Here only this project's packages get them.
# An input that fails is saved under the package's testdata/fuzz, where `make test` then finds it.
fuzz: ## Run each fuzz test for FUZZTIME (narrow with PACKAGES=./shared/... FUZZ=Name)
	@mkdir -p bin; failed=; \
	for dir in $$(go list -f '{{.Dir}}' $(PACKAGES)); do \
		targets=$$(cat /dev/null $$(compgen -G "$$dir/*fuzz_test.go") | sed -n 's/^func \(Fuzz[A-Za-z0-9]*\)(.*/\1/p' | grep -E '$(FUZZ)') || continue; \
		go test -c -vet=off -gcflags='$(PROJECT)/...=-d=libfuzzer -dwarf=false' -o bin/fuzz.test "$$dir"; \
		for target in $$targets; do \
			name=$${dir#$(CURDIR)/}:$$target; echo "fuzz $$name"; \
			(cd "$$dir" && $(CURDIR)/bin/fuzz.test -test.run='^$$' -test.fuzz="^$$target$$" -test.fuzztime=$(FUZZTIME) -test.fuzzminimizetime=200x \
				-test.fuzzcachedir="$$(go env GOCACHE)/fuzz/$(PROJECT)/$${dir#$(CURDIR)/}" $(FUZZFLAGS)) || failed+=" $$name"; \
		done; \
	done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }

lint: bin/lint bin/generate ## Run golangci-lint and go vet, build each module alone, and look for stale generated files
	@for module in $(MODULES) $(QUERYCHECK); do \
		echo "lint $$module"; \
		(cd $$module && export GOWORK=off && go mod tidy -diff && go vet ./... && $(CURDIR)/bin/lint/golangci-lint run ./...); \
	done
	@before=$$($(SOURCE_SUMS)); $(MAKE) --no-print-directory generate bundles; \
	diff <(echo "$$before") <($(SOURCE_SUMS)) || { echo 'Generated files were stale; make generate bundles has now rewritten them.'; exit 1; }

SOURCE_SUMS := find $(MODULES) manifests docs -type f -exec cksum {} + | sort -k 3

generate: bin/generate ## Regenerate deep-copy code, CRDs and the API references
	PATH="$(CURDIR)/bin/generate:$$PATH" go generate $(MODULES:%=./%/...)

# Built, then run with exec: `go run` would not wait for the clean-up after Ctrl-C.
demo: build $(CLUSTER) bin/karpenter bin/tools/demo ## Run the operators on a local cluster (KEEP=1 leaves it up; ONLY=machineset picks one)
	@exec bin/tools/demo $(if $(filter-out 0,$(KEEP)),--keep) $(ONLY)

bench: test-deps bin/tools/bench ## Measure ours beside the stock components (ONLY=machineset picks one; SIZE=1,10 shows growth; BENCHFLAGS=--help)
	@exec bin/tools/bench $(if $(SIZE),-size $(SIZE)) $(BENCHFLAGS) $(ONLY)

bin/tools/%: FORCE
	go build -ldflags '-s -w' -o $@ ./tools/$*

clean: ## Remove bin/ and dist/ (the pinned programs stay in their cache)
	rm -rf bin dist
