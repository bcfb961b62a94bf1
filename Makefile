# The product is one module. The others keep peers and test servers out of it.
MODULES := $(patsubst %/go.mod,%,$(wildcard ./go.mod */go.mod))
FUZZTIME ?= 30s
PART ?= .

each = @set -e; for module in $(MODULES); do echo "$$module: $(1)"; (cd $$module && $(1)); done

.PHONY: test lint fuzz bench bench-overload

test: ## Every test, with the race detector.
	$(call each,go test -race -timeout 9m ./...)
	go test ./shed # its simulation has one goroutine, and is ten times slower under -race

lint: ## Formatting, linters and types.
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	$(call each,golangci-lint run ./...)
	$(call each,go build ./... && go vet ./...)

fuzz: ## Each fuzz target, for FUZZTIME.
	@set -e; grep -rHoE '^func Fuzz\w+' --include='*_test.go' . | while IFS=' ' read -r file target; do \
		go test $$(dirname $${file%:func}) -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); done

bench: ## The cost of one call, beside the peers. Run it on a quiet machine.
	cd bench && go run ./cost

bench-overload: ## Overload, retry storms, recovery and hedging, beside the peers, and the docs' charts. PART=Recovery runs one part.
	cd bench/overload && go test -timeout 30m -run '$(PART)' -full -charts ../../docs
