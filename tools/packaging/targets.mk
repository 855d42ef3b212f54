# The native libraries and the packages. The top Makefile includes this file.

BIN ?= bin
DIST ?= dist
PREFIX ?= /usr/local
VERSION := $(shell cat tools/internal/version/VERSION)

.PHONY: native layer library install dist wheel version lint-native test-packages test-gpu

native: layer library

layer: $(BIN)/libtunedb-layer.so

# -O2 comes last because the layer's dlsym must end in a tail call. The layer has
# exit and fork handlers, so it is never unloaded, and it is bound at once, so that
# no launch waits for the dynamic linker.
$(BIN)/libtunedb-layer.so: $(wildcard tools/layer/src/*.[ch])
	@tools/setup/setup.sh headers $(CC) $(CPPFLAGS) $(CFLAGS)
	@mkdir -p $(BIN)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wconversion $(CPPFLAGS) $(CFLAGS) -O2 -fPIC -fvisibility=hidden \
		-shared -pthread -Wl,-Bsymbolic,-z,defs,-z,now,-z,nodelete $(LDFLAGS) -o $@ tools/layer/src/*.c -ldl

library:
	CGO_ENABLED=1 $(GO) build -buildmode=c-shared -o $(BIN)/libtunedb.so.1 \
		-ldflags="-s -w -extldflags '-Wl,-soname,libtunedb.so.1 \"-Wl,--version-script=$(CURDIR)/tools/capi/exports.map\"'" \
		./tools/capi
	@rm -f $(BIN)/libtunedb.so.h
	ln -sf libtunedb.so.1 $(BIN)/libtunedb.so

install: build
	tools/packaging/install.sh $(BIN) '$(DESTDIR)$(PREFIX)' $(VERSION)

dist: build wheel
	tools/packaging/dist.sh $(BIN) '$(DIST)' $(VERSION)

# These two are shipped as plain files, so they hold copies of the number.
version:
	sed -i -E 's/^(.define TUNEDB_VERSION|__version__ =) ".*"/\1 "$(VERSION)"/' tools/capi/tunedb.h tools/python/tunedb/_version.py

wheel:
	python3 tools/python/build_backend.py '$(DIST)'

lint-native:
	clang-format --dry-run --Werror $$(find tools/layer tools/capi -name '*.[ch]' -o -name '*.cpp' -o -name '*.cu')
	ruff check --no-cache .
	ruff format --no-cache --check .
	cd tools/python && mypy --cache-dir=/dev/null

# These build the packages and compile everything from a fresh module cache.
test-packages:
	$(GOTEST) -- -timeout 30m -count=1 -tags packaging ./tools/packaging

# These need an NVIDIA GPU, nvcc, and a python3 with CuPy, PyTorch and Triton. The
# first entry of PATH is .tools, which has a Python without them.
test-gpu: library
	PYTHONPATH=tools/python TUNEDB_LIBRARY='$(abspath $(BIN))/libtunedb.so.1' \
		$(shell PATH="$${PATH#*:}" command -v python3) -m unittest discover -v -s tools/python/tests/gpu
