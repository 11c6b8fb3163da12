FAULTS ?= 1000
SEED ?= 0
FUZZTIME ?= 10s

SOAK = go test -tags soak ./test/soak -count 1 -timeout 0 -v -seed "$(SEED)"

SIMULATE = go test -tags simulate ./test/simulate -count 1 -timeout 0 -v -seed "$(SEED)"

.PHONY: soak soak-short soak-mutants simulate simulate-short simulate-world simulate-mutants fuzz

soak: build ## Run the operator through faults of every kind; FAULTS=1000 and SEED=7 are optional
	$(SOAK) -run '^Test(Soak|Episodes.*|EachMutantApplies)$$' -parallel 3 -faults "$(FAULTS)" -portico "$(CURDIR)/bin/portico"

soak-short: FAULTS = 100
soak-short: soak ## The same with 100 faults

soak-mutants: ## Show that the soak fails when a guard is taken out; RUN=ownership narrows it
	$(SOAK) -run '^TestMutants$$/$(RUN)' -mutants

simulate: FAULTS = 100000
simulate: ## Run the operator in process through faults; FAULTS=100000 and SEED=7 are optional
	$(SIMULATE) -run '^Test(Simulate|EachMutantApplies)$$' -faults "$(FAULTS)"

simulate-short: FAULTS = 7500
simulate-short: ## The same with 7,500 faults, which take about a CPU minute
	$(MAKE) simulate FAULTS="$(FAULTS)"

simulate-world: ## Replay the world SEED=7 up to four times; HISTORY=1 prints every step and the log
	$(SIMULATE) -run '^TestSimulate$$' -worlds 1 -replays 4 $(if $(HISTORY),-history)

simulate-mutants: ## Show that the simulation fails when a guard is taken out; RUN=ownership narrows it
	$(SIMULATE) -run '^TestMutants$$/$(RUN)' -mutants

# go test fuzzes one function at a time. Shrinking each new input would use up a short run.
fuzz: ## Run each fuzz test for FUZZTIME=10s; RUN=Mark narrows them
	@grep -rHoE --include='*_test.go' '^func Fuzz\w*$(RUN)\w*' internal | while IFS=': ' read -r file _ name; do \
		echo "$$name"; \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime "$(FUZZTIME)" -fuzzminimizetime 20x || exit; \
	done
