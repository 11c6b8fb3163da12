PLATFORMS ?= linux/amd64,linux/arm64
IMAGE ?= localhost/portico
TARBALL ?= dist/portico.tar
PLAIN_HTTP ?= false
HELM ?= helm
DIST ?= dist
DIST_PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64

RELEASE = go run ./hack/release -version "$(VERSION)"

.PHONY: image publish dist test-dist

image: ## Build the image to dist/portico.tar; PLATFORMS=linux/amd64 narrows it
	@$(RELEASE) -platforms "$(PLATFORMS)" -repository "$(IMAGE)" -tarball "$(TARBALL)" image

publish: ## Push the image and the chart to REGISTRY=host/path, and print the line that installs them
	@$(RELEASE) -platforms "$(PLATFORMS)" -registry "$(REGISTRY)" -plain-http="$(PLAIN_HTTP)" -helm "$(HELM)" publish

dist: ## Build the command line's archives and their checksums to dist/; DIST_PLATFORMS=darwin/arm64 narrows them
	@$(RELEASE) -platforms "$(DIST_PLATFORMS)" -folder "$(DIST)" dist

test-dist: ## Install from an archive and by `go install`, and type-check for macOS and Windows
	go test -tags dist -count 1 -timeout 30m ./test/integration/dist
