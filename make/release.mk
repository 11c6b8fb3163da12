PLATFORMS ?= linux/amd64,linux/arm64
IMAGE ?= localhost/portico
TARBALL ?= dist/portico.tar
PLAIN_HTTP ?= false
HELM ?= helm
DIST ?= dist
DIST_PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64
DOWNLOAD_URL ?=

ACTIONLINT_VERSION := 1.7.12
ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint

RELEASE = go run ./hack/release -version "$(VERSION)"

.PHONY: image publish dist test-dist lint-workflows

image: ## Build the image to dist/portico.tar; PLATFORMS=linux/amd64 narrows it
	@$(RELEASE) -platforms "$(PLATFORMS)" -repository "$(IMAGE)" -tarball "$(TARBALL)" image

publish: ## Push the image and the chart to REGISTRY=host/path, and print the line that installs them
	@$(RELEASE) -platforms "$(PLATFORMS)" -registry "$(REGISTRY)" -plain-http="$(PLAIN_HTTP)" -helm "$(HELM)" publish

dist: ## Build the command line's archives, SBOMs and checksums to dist/; DIST_PLATFORMS narrows them, and DOWNLOAD_URL adds krew's manifest
	@$(RELEASE) -platforms "$(DIST_PLATFORMS)" -folder "$(DIST)" -download-url "$(DOWNLOAD_URL)" dist

test-dist: ## Install from an archive and by `go install`, and type-check for macOS and Windows
	go test -tags dist -count 1 -timeout 30m ./test/integration/dist

lint: lint-workflows

lint-workflows: $(ACTIONLINT) ## Check the GitHub workflows with actionlint
	"$(ACTIONLINT)" .github/workflows/*.yaml

$(ACTIONLINT):
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix "$(dir $(@D))" --override-channels --channel conda-forge actionlint=$(ACTIONLINT_VERSION)
else
	GOBIN="$(@D)" go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION)
endif
