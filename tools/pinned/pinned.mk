# Each folder here is a Go module that pins programs with `tool` lines. They stay out of go.work, so they
# cannot move an operator's dependencies. bin/<folder> links to the programs, built once for each content
# of the module and kept in a cache that every clone shares.

TOOL_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nodeworks
PINNED := $(patsubst tools/pinned/%/go.mod,bin/%,$(wildcard tools/pinned/*/go.mod))

# KUBEBUILDER_ASSETS names a folder of ready control-plane binaries to use in place of bin/cluster.
CLUSTER := $(if $(KUBEBUILDER_ASSETS),,bin/cluster)

# Kubernetes programs learn their version from the linker.
KUBERNETES_VERSION := $(shell awk '$$1 == "k8s.io/kubernetes" { print $$2; exit }' tools/pinned/cluster/go.mod)
KUBERNETES_STAMP := $(addprefix -X k8s.io/component-base/version.,\
	gitVersion=$(KUBERNETES_VERSION) gitMajor=1 gitMinor=$(word 2,$(subst ., ,$(KUBERNETES_VERSION))))

bin/cluster: STAMP := $(KUBERNETES_STAMP)

$(PINNED): bin/%: FORCE
	@tools/pinned/build tools/pinned/$* "$(TOOL_CACHE)" $@ '$(STAMP)'
