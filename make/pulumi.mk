# The provider, the generators and the Pulumi CLI share pulumi/go.mod, and the Go SDK's versions are taken from it.
# Each package is then compiled once for all of them.
pulumi_module_version = $(shell awk '$$1 == "$(1)" {print $$2}' pulumi/go.mod)
PULUMI_VERSION := $(call pulumi_module_version,github.com/pulumi/pulumi/pkg/v3)
PULUMI_TOOLS := $(TOOLS)/pulumi-$(PULUMI_VERSION)-yaml-$(call pulumi_module_version,github.com/pulumi/pulumi-yaml)
PULUMI_DIST := $(CURDIR)/dist/pulumi

# This writes the schema and the Go SDK's module below $(1), and the other SDKs below $(2).
generate_pulumi = go -C pulumi run ./internal/generate -committed "$(1)" -others "$(2)" && \
	cp pulumi/go.mod pulumi/go.sum "$(1)/sdk" && cd "$(1)/sdk" && \
	go mod edit -module github.com/portico-k8s/portico/pulumi/sdk \
		-dropreplace github.com/portico-k8s/portico -droprequire github.com/portico-k8s/portico \
		$$(go -C "$(CURDIR)/pulumi" list -f '-droptool {{.ImportPath}}' tool) && go mod tidy

.PHONY: generate-pulumi check-pulumi lint-pulumi build-pulumi pack-pulumi pulumi-tools test-pulumi

generate-pulumi: ## Regenerate the Pulumi schema and the Go SDK, and write the other SDKs to dist/pulumi
	go -C pulumi mod tidy
	@$(call generate_pulumi,$(CURDIR)/pulumi,$(PULUMI_DIST))

check-pulumi: ## Fail if the Pulumi schema, the Go SDK or pulumi/go.mod are out of date
	@go -C pulumi mod tidy -diff || { echo "Run 'make generate-pulumi'." >&2; exit 1; }
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && ($(call generate_pulumi,$$fresh,$$fresh)) && \
	{ diff -u pulumi/schema/schema.json "$$fresh/schema/schema.json" && diff -ru pulumi/sdk "$$fresh/sdk" || \
		{ echo "Run 'make generate-pulumi'." >&2; exit 1; }; }

lint-pulumi: $(GOLANGCI_LINT) ## Run golangci-lint, which includes go vet, on the Pulumi provider
	cd pulumi && "$(GOLANGCI_LINT)" run --allow-serial-runners ./...

build-pulumi: ## Build bin/pulumi-resource-portico
	go -C pulumi build -ldflags '-s -w' -o "$(CURDIR)/bin/" ./cmd/pulumi-resource-portico

# The SDK reads its version from the package.json beside it. The package has no install hook.
pack-pulumi: ## Write the TypeScript, Python and .NET SDKs to dist/pulumi, and pack the first with npm
	@unused=$$(mktemp -d) && trap 'rm -rf "$$unused"' EXIT && \
	go -C pulumi run ./internal/generate -committed "$$unused" -others "$(PULUMI_DIST)"
	cd "$(PULUMI_DIST)/nodejs" && npm install --prefer-offline --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel error && \
	npm run --silent build && cp package.json "$(CURDIR)/LICENSE" bin && npm pack --silent ./bin --pack-destination ..

pulumi-tools: $(PULUMI_TOOLS)/pulumi build-pulumi

test-pulumi: pulumi-tools pack-pulumi ## Test the provider with the Pulumi CLI; RUN=YAML narrows the tests
	go build -ldflags '-s -w' -o "$(PULUMI_DIST)/portico" ./cmd/portico
	PORTICO_PULUMI_TOOLS="$(PULUMI_TOOLS)" go -C pulumi test -count 1 -parallel 4 -timeout 30m -run '$(RUN)' ./...

# Much of the CLI is clients for clouds, which no test calls. They compile faster without optimisation.
PULUMI_UNUSED := github.com/aws github.com/Azure/azure-sdk-for-go cloud.google.com google.golang.org/api github.com/envoyproxy github.com/cncf github.com/pb33f

$(PULUMI_TOOLS)/pulumi:
	go -C pulumi build -o "$(@D).partial/" $(patsubst %,'-gcflags=%/...=-N -l -dwarf=false',$(PULUMI_UNUSED)) \
		-ldflags '-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$(PULUMI_VERSION)' tool
	rm -rf "$(@D)" && mv "$(@D).partial" "$(@D)"
