SHELL := bash

# Programs that the system's package manager does not supply are linked here.
export PATH := $(shell scripts/install.sh where):$(PATH)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# Most packages start browsers of their own, so few run at once.
PARALLEL ?= 2
PKG ?= ./...

BINARY = bin/yoke
PLATFORMS ?= $(foreach os,linux darwin windows,$(os)/amd64 $(os)/arm64)

.PHONY: run build install dist test test-race test-live lint bench clean

## run: install yoke, a browser, Ollama and a model as needed, then open the TUI
run: install
	@scripts/install.sh run
	@bin/yoke models setup
	@bin/yoke

## build: compile bin/yoke
build:
	CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X yoke/internal/cli.version=$(VERSION)" -o $(BINARY) .

## install: put yoke on the PATH
install: build
	@scripts/install.sh yoke

## dist: build the archives, Debian packages and checksums of a release in dist/
dist:
	@scripts/install.sh dist
	scripts/dist.sh $(VERSION) $(PLATFORMS)

# -count=1: Go's test cache cannot see changes in the binary or browser that tests start.
## test: install what the tests need, and run them
test:
	@scripts/install.sh test
	go test -count=1 -p $(PARALLEL) -timeout 1h $(PKG)

## test-race: run the tests with the race detector, in the binary that they start too
test-race:
	@scripts/install.sh test
	CGO_ENABLED=1 go test -race -count=$(or $(COUNT),1) -p 1 -timeout 10h $(PKG)

## test-live: run the tests that need a trained model
test-live:
	@scripts/install.sh test
	go test -count=1 -p 1 -timeout 2h -tags live -run '^TestLive' -v $(PKG)

## lint: check the Go, JavaScript and shell sources, and the workflow
lint:
	@scripts/install.sh lint
	go mod tidy -diff
	golangci-lint run
	npm run --silent lint
	shellcheck -x scripts/*.sh scripts/compare/*.sh .ci/run
	actionlint
	ruff check --no-cache scripts/compare
	ruff format --no-cache --check scripts/compare

## bench: run the benchmarks
bench:
	@scripts/install.sh test
	CGO_ENABLED=0 go test -p 1 -timeout 30m -run '^$$' -bench . -benchmem $(PKG)

clean:
	rm -rf bin dist node_modules
