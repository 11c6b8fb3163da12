.PHONY: e2e

# One package at a time, because each starts several nodes.
e2e: ## Run Portico as pods on a real node, as root; RUN=Chart narrows the tests
	go test -tags e2e -count 1 -p 1 -timeout 30m -v -run '$(RUN)' ./test/e2e ./test/fixtures/node
