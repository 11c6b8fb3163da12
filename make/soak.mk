FAULTS ?= 1000
SEED ?= 0
FUZZTIME ?= 10s

SOAK = go test -tags soak ./test/soak -count 1 -timeout 0 -v -seed "$(SEED)"

.PHONY: soak soak-short soak-mutants fuzz

soak: build ## Run the operator through faults of every kind; FAULTS=1000 and SEED=7 are optional
	$(SOAK) -run '^Test(Soak|Episodes.*|EachMutantApplies)$$' -parallel 3 -faults "$(FAULTS)" -portico "$(CURDIR)/bin/portico"

soak-short: FAULTS = 100
soak-short: soak ## The same with 100 faults

soak-mutants: ## Show that the soak fails when a guard is taken out; RUN=ownership narrows it
	$(SOAK) -run '^TestMutants$$/$(RUN)' -mutants

# go test fuzzes one function at a time. Shrinking each new input would use up a short run.
fuzz: ## Run each fuzz test for FUZZTIME=10s; RUN=Mark narrows them
	@grep -rHoE --include='*_test.go' '^func Fuzz\w*$(RUN)\w*' internal | while IFS=': ' read -r file _ name; do \
		echo "$$name"; \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime "$(FUZZTIME)" -fuzzminimizetime 20x || exit; \
	done
