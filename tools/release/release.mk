# What a release is made of. Everything here is written under dist/, but for `bundles` and `install`.

PREFIX ?= /usr/local
REGISTRY ?= localhost/nodeworks
ENGINE ?= $(shell command -v docker >/dev/null && docker info >/dev/null 2>&1 && echo docker || echo podman)
ARCHES ?= amd64 arm64
OPERATORS := $(patsubst operators/%/Containerfile,%,$(wildcard operators/*/Containerfile))
RELEASE := bin/tools/release -registry $(REGISTRY) -version $(VERSION)

.PHONY: install dist bundles images push

install: build ## Copy the binaries to PREFIX/bin
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 $(BINARIES) "$(DESTDIR)$(PREFIX)/bin"

dist/bin/linux-%: FORCE
	$(foreach command,$(COMMANDS),GOOS=linux GOARCH=$* go build $(call build-flags,$(command)) -o $@/ ./$(command);)

dist/bin/darwin-%: FORCE
	GOOS=darwin GOARCH=$* go build $(call build-flags,$(PLUGIN)) -o $@/ ./$(PLUGIN)

# After `make push`, DIGESTS=dist/digests pins the install YAMLs too.
DIGESTS ?=

dist: $(ARCHES:%=dist/bin/linux-%) $(ARCHES:%=dist/bin/darwin-%) bin/tools/release ## Write archives, one install YAML per operator, the monitoring files and checksums to dist/release
	rm -rf dist/release && mkdir -p dist/release
	for arch in $(ARCHES); do \
		tar -czf dist/release/nodeworks-$(VERSION)-linux-$$arch.tar.gz LICENSE README.md -C dist/bin/linux-$$arch $(notdir $(BINARIES)); \
		tar -czf dist/release/nodeworks-$(VERSION)-darwin-$$arch.tar.gz LICENSE README.md -C dist/bin/darwin-$$arch $(notdir $(PLUGIN)); \
	done
	$(RELEASE) -digests '$(DIGESTS)' -installs dist/release
	tar -czf dist/release/nodeworks-$(VERSION)-monitoring.tar.gz -C manifests $(addprefix monitoring/,prometheusrules rules numa-operands dashboard.json)
	cd dist/release && sha256sum nodeworks-* > checksums.txt

bundles: bin/tools/release ## Regenerate the OLM bundles, the catalog and the alert rules under manifests/
	$(RELEASE) -bundles manifests -alerts manifests/monitoring

IMAGE := tools/release/image $(ENGINE) $(REGISTRY) $(VERSION)

images: $(ARCHES:%=dist/bin/linux-%) bin/tools/release ## Build each operator's image and bundle image (REGISTRY, VERSION, ARCHES, ENGINE)
	$(RELEASE) -bundles dist/olm
	for operator in $(OPERATORS); do \
		$(IMAGE) build $$operator operators/$$operator/Containerfile dist/bin $(ARCHES); \
		$(IMAGE) build $$operator-bundle dist/olm/$$operator/bundle/Containerfile dist/olm/$$operator/bundle $(ARCHES); \
	done

# Each kind of image names the kind before it by digest, so they are made in turn.
push: $(ARCHES:%=dist/bin/linux-%) bin/tools/release ## Build and push the operator, bundle and catalog images, pinned by digest
	rm -rf dist/digests dist/olm && mkdir -p dist/digests
	for operator in $(OPERATORS); do \
		$(IMAGE) push $$operator operators/$$operator/Containerfile dist/bin $(ARCHES); \
	done
	$(RELEASE) -digests dist/digests -bundles dist/olm
	for operator in $(OPERATORS); do \
		$(IMAGE) push $$operator-bundle dist/olm/$$operator/bundle/Containerfile dist/olm/$$operator/bundle $(ARCHES); \
	done
	$(RELEASE) -digests dist/digests -bundles dist/olm
	$(IMAGE) push catalog dist/olm/catalog/Containerfile dist/olm/catalog $(ARCHES)
