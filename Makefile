LINT_VERSION := 2.12.2
LINT_HOME := .tools/lint-$(LINT_VERSION)
LINT := $(LINT_HOME)/bin/golangci-lint

.PHONY: build test test-clients soak setup check lint linter

VERSION ?= $(shell test -e .git && git describe --tags --always --dirty)

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w -X main.release=$(VERSION)' -o nodbot ./cmd/nodbot

test: setup
	go test -race -vet=off -parallel 8 -timeout 12m ./...

# The makers' own coding agents, offline. make test takes only Claude Code, and no long wait.
test-clients:
	@.ci/setup codex gemini opencode
	go test ./cmd/nodbot/clients -count 1 -parallel 8 -timeout 30m -all

SEED ?= 1

soak: setup
	go test ./cmd/nodbot/soak -v -run TestSoak -timeout 2h -soak.seed $(SEED) -soak.race=false -soak.calls 10200 -soak.faults 510 -soak.pace 20ms

setup:
	@.ci/setup

check:
	go build ./...
	go vet ./...

.PHONY: bench steady dist check-dist check-deploy

# Some rows alone: make bench ROWS="Tap Sessions/redis"
bench: setup
	@.ci/bench $(ROWS)

FOR := 1h
steady:
	go test ./cmd/nodbot/bench -run '^$$' -bench Steady -benchtime 1x -timeout 0 -steady $(FOR)

dist check-dist check-deploy:
	@.ci/$@

linter: $(LINT)

lint: linter
	$(LINT) run --allow-parallel-runners ./...

# Building it takes minutes, so conda-forge's build comes first.
$(LINT):
	@echo "Installing golangci-lint $(LINT_VERSION) into .tools"
	command -v micromamba && micromamba create -q -y -p "$(CURDIR)/$(LINT_HOME)" --override-channels -c conda-forge golangci-lint=$(LINT_VERSION) || \
		GOBIN="$(CURDIR)/$(LINT_HOME)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
