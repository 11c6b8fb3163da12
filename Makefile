GOLANGCI_LINT_VERSION := 2.12.2
CONTROLLER_GEN_VERSION := v0.23.0

TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/portico/tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
CONTROLLER_GEN := $(TOOLS)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PACKAGES ?= ./...
SIZES ?= 1000,10000,100000

# Every target builds as the image does, so that each package is compiled once. `make lint` runs go vet.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath -buildvcs=false -vet=off

TAGS := integration,e2e,soak,simulate,bench,dist
# The packages that share state between goroutines.
CONCURRENT := /internal/(kube/(store|parallel|listwatch)|reconcile|operator|remote|.*/controller|dns/backend/builtin)(/|$$)

# One cache for each checkout: a cached finding names its file by an absolute path, where nolint comments are looked up.
export GOLANGCI_LINT_CACHE ?= $(TOOLS)/golangci-lint-caches$(CURDIR)

GENERATE = "$(CONTROLLER_GEN)" object crd paths=./api/... output:crd:dir=api/crds

# Each ROLE_ line becomes charts/portico/rbac/<name>.yaml, from the RBAC markers in its packages.
# base is always installed, and uninstall is for the chart's hook. The others are parts.
ROLE_base = ./internal/reconcile/... ./internal/operator/reader/...
ROLE_uninstall = ./internal/operator/uninstall/...
ROLE_dns = ./internal/dns/... ./internal/kube/... ./internal/source/...
ROLE_ingress = ./internal/ingress/...
ROLE_policy = ./internal/policy/...
ROLE_clusterdns = ./internal/clusterdns/...
ROLE_router = ./internal/router/...

ROLES = $(patsubst ROLE_%,%,$(filter ROLE_%,$(.VARIABLES)))
# This writes to the folder $(1).
generate_rbac = rm -f $(1)/*.yaml $(foreach role,$(ROLES),\
	&& "$(CONTROLLER_GEN)" rbac:roleName=portico,fileName=$(role).yaml $(addprefix paths=,$(ROLE_$(role))) output:rbac:dir=$(1))

.PHONY: help build test test-integration test-race lint generate generate-docs check-generated check-api check-rbac check-modules bench demo

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/portico
	go build -ldflags '-X github.com/portico-k8s/portico/internal/version.release=$(VERSION)' -o bin/portico ./cmd/portico

test: ## Run the tests that need only Go; PACKAGES=./internal/dns/... and RUN=Alias narrow them
	go test -run '$(RUN)' $(PACKAGES)

# These tests mostly wait for other programs, so more of them run at once than there are cores.
test-integration: ## Run the tests that start real programs; PACKAGES and RUN narrow them
	@go run ./test/fixtures/cluster/prepare >/dev/null
	go test -tags integration -count 1 -p 4 -parallel 8 -timeout 20m -run '$(RUN)' $$(go list -tags integration -f '{{.ImportPath}} {{.Dir}}' $(PACKAGES) | \
		while read -r package folder; do grep -qs '^//go:build.*integration' "$$folder"/*_test.go && echo "$$package"; done)

# The race detector compiles every dependency again, which takes less time without debugging information.
test-race: ## Run the concurrent packages' share of `make test` with the race detector, which needs a C compiler
	CGO_ENABLED=1 go test -race -gcflags all=-dwarf=false -run '$(RUN)' $$(go list $(PACKAGES) | grep -E '$(CONCURRENT)')

lint: $(GOLANGCI_LINT) ## Run golangci-lint, go vet and actionlint
	"$(GOLANGCI_LINT)" run --allow-serial-runners $(PACKAGES)
	go vet -tags $(TAGS) $(PACKAGES)

generate: $(CONTROLLER_GEN) ## Regenerate the CRDs, the DeepCopy methods and the RBAC roles
	$(GENERATE)
	@$(call generate_rbac,charts/portico/rbac)

generate-docs: ## Rewrite the manual's generated tables, which `make test` compares with the code
	go test -run '^Test(Reference.*|SupportMatrix)$$' ./test/docs ./internal/dns/connect ./internal/operator -update

check-generated: check-api check-rbac check-modules ## Fail if generated files or go.mod are out of date

# This generates afresh in a copy, so it changes nothing and also notices a file that is left over.
# The placeholder keeps the go:embed pattern in api valid meanwhile.
check-api: $(CONTROLLER_GEN)
	@copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && cp -R go.mod go.sum api "$$copy" && \
	(cd "$$copy" && touch api/crds/placeholder.yaml && rm -f api/crds/*_*.yaml api/*/zz_generated.* && $(GENERATE) && rm api/crds/placeholder.yaml) && \
	{ diff -ru api "$$copy/api" || { echo "Run 'make generate', and delete any file that it no longer writes." >&2; exit 1; }; }
	@untracked=$$(git ls-files --others -- api/crds 'api/*/zz_generated.*' 2>/dev/null); \
	test -z "$$untracked" || { echo "Generated but not in git; run: git add" $$untracked >&2; exit 1; }

check-rbac: $(CONTROLLER_GEN)
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && $(call generate_rbac,"$$fresh") && \
	{ diff -ru charts/portico/rbac "$$fresh" || { echo "Run 'make generate'." >&2; exit 1; }; }
	@stray=$$(grep -rl --include='*.go' '^// +kubebuilder:rbac' ./internal | grep -v $(foreach role,$(ROLES),$(patsubst %/...,-e '^%/',$(ROLE_$(role))))); \
	test -z "$$stray" || { echo "These have RBAC markers, but no ROLE_ line in the Makefile names them:" $$stray >&2; exit 1; }

check-modules:
	@go mod tidy -diff || { echo "Run 'go mod tidy'." >&2; exit 1; }

bench: ## Measure speed and memory; SIZES=1000,10000, BASELINE=path/to/portico and EXTERNAL_DNS=path/to/external-dns are optional
	@go run ./test/fixtures/cluster/prepare >/dev/null
	go build -ldflags '-s -w' -o bin/portico ./cmd/portico
	go test -tags bench ./test/bench -run '^$$' -bench . -benchtime 1x -timeout 2h -v -portico "$(CURDIR)/bin/portico" \
		-sizes "$(SIZES)" -baseline "$(abspath $(BASELINE))" -external-dns "$(abspath $(EXTERNAL_DNS))"
	go test -tags bench ./test/bench/growth -run '^$$' -bench . -benchtime 1x

demo: build ## Run Portico on a throwaway API server with examples/homelab
	go build -o bin/demo ./hack/demo
	bin/demo bin/portico

include $(wildcard make/*.mk)

# conda-forge's build takes seconds to install, and one from source takes minutes.
$(GOLANGCI_LINT):
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix "$(dir $(@D))" --override-channels --channel conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION)
else
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
endif

$(CONTROLLER_GEN):
	GOBIN="$(@D)" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)
