# The suite installs one version and upgrades to the next.
E2E_VERSIONS := 0.0.1-e2e 0.0.2-e2e
E2E_ARCH = $(shell go env GOARCH)
E2E_STAND_IN = $(REGISTRY)/e2e-stand-in:$(firstword $(E2E_VERSIONS))
E2E = go test -count=1 -vet=off -timeout 60m ./e2e -v -ginkgo.v -ginkgo.no-color -ginkgo.label-filter='$(ONLY)' -registry=$(REGISTRY) $(if $(OLM),-olm=$(abspath $(OLM)))

.PHONY: e2e e2e-images soak

# ON=local needs no container engine. ON=<kubeconfig> needs the images within that cluster's reach.
e2e: test-deps bin/querycheck $(if $(ON),,bin/kind e2e-images) ## Run the suite on kind (ON=local or ON=<kubeconfig> elsewhere; ONLY=machineset picks one)
ifdef ON
	$(E2E) -cluster=$(if $(filter local,$(ON)),local,$(abspath $(ON)))
else
	e2e/on-kind $(ENGINE) $(E2E_STAND_IN) $(foreach version,$(E2E_VERSIONS),$(OPERATORS:%=$(REGISTRY)/%:$(version))) -- $(E2E)
endif

# E2E_ACTION=push also makes the catalogs, for a cluster with OLM.
E2E_ACTION ?= images
e2e-images:
	for version in $(E2E_VERSIONS); do $(MAKE) $(E2E_ACTION) VERSION=$$version ARCHES=$(E2E_ARCH); done
	GOOS=linux go build -ldflags '-s -w' -o dist/e2e/stand-in ./e2e/cmd/stand-in
	tools/release/image $(ENGINE) $(REGISTRY) $(firstword $(E2E_VERSIONS)) $(E2E_ACTION:images=build) e2e-stand-in e2e/cmd/stand-in/Containerfile dist/e2e $(E2E_ARCH)

DURATION ?= 20m
SEED ?= 0
soak: test-deps ## Break the local cluster for 20 minutes under all four operators (DURATION=5m; SEED=7; ONLY=machineset)
	go test -count=1 -vet=off -timeout 0 ./e2e/soak -v -duration=$(DURATION) -seed=$(SEED) -only='$(ONLY)'
