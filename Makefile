# `make demo` shows the product, `make test` checks it and `make build` writes bin/.

GO ?= go
export PATH := $(CURDIR)/.tools/bin:$(PATH)
# Property tests draw the same cases each time, unless another seed is given.
export RAPID_SEED ?= 1
# golangci-lint caches findings with their absolute paths. Shared between checkouts,
# the cache sends it to another checkout's files for their nolint comments.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/golangci-lint

# Every Go module of the checkout. Go itself ignores folders named like these.
MODULES := $(sort $(patsubst %/go.mod,%,$(shell find . \( -name '.?*' -o -name '_*' -o -name testdata \) -prune -o -name go.mod -print)))
# This is "go test" that reports skipped tests. With STRICT=1, as in CI, they are failures.
GOTEST = $(GO) run ./tools/internal/gotest -allowed .ci/allowed-skips $(if $(STRICT),-strict)

.PHONY: build tunedb demo setup test lint cross unit race clean

build: tunedb native

tunedb:
	CGO_ENABLED=0 $(GO) build -o $(BIN)/tunedb ./tools/tunedb

demo: tunedb
	@tools/setup/setup.sh driver
	bin/tunedb demo

setup:
	@tools/setup/setup.sh test

test: setup
	$(MAKE) --no-print-directory lint cross build unit race test-packages

# conda-forge's tsc finds its own files through CONDA_PREFIX.
lint: lint-native
	for module in $(MODULES); do (cd $$module && golangci-lint run --build-tags packaging ./...) || exit; done
	CONDA_PREFIX='$(CURDIR)/.tools' tsc -p tools/internal/page/assets

cross:
	for target in darwin/arm64 windows/amd64 linux/arm64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} $(GO) build ./... || exit; \
	done

unit:
	status=0; for module in $(MODULES); do $(GOTEST) -dir $$module -- -timeout 30m ./... || status=1; done; exit $$status

race:
	$(GOTEST) -- -timeout 30m -race ./lookup/... ./tunedb ./tunedb/internal/... ./opencl/cltune ./opencl/profile ./tools/internal/layer

clean:
	rm -rf bin dist .cache

include tools/packaging/targets.mk
