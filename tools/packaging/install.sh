#!/bin/sh
# install.sh BIN PREFIX VERSION: copies what `make build` wrote to BIN, and all that
# goes with it, under PREFIX. Nothing names PREFIX, so the tree can be moved.
set -eu
bin=$1 prefix=$2 version=$3
umask 022

# put DIRECTORY FILE...
put() {
	directory=$prefix/$1
	shift
	install -D -m 644 -t "$directory" "$@"
}

# emit PATH: writes standard input there.
emit() {
	install -D -m 644 /dev/stdin "$prefix/$1"
}

install -D -t "$prefix/bin" "$bin/tunedb"
put lib/tunedb "$bin/libtunedb-layer.so"
put lib "$bin/libtunedb.so.1"
ln -sf libtunedb.so.1 "$prefix/lib/libtunedb.so"
put include tools/capi/tunedb.h tools/capi/tunedb_cuda.h
put lib/cmake/tunedb tools/packaging/tunedb-config.cmake
sed "s/@VERSION@/$version/" tools/packaging/tunedb-config-version.cmake.in | emit lib/cmake/tunedb/tunedb-config-version.cmake
sed "s/@VERSION@/$version/" tools/packaging/tunedb.pc.in | emit lib/pkgconfig/tunedb.pc
put lib/python3/dist-packages/tunedb tools/python/tunedb/*.py tools/python/tunedb/py.typed
"$bin/tunedb" completion bash | emit share/bash-completion/completions/tunedb
"$bin/tunedb" completion zsh | emit share/zsh/vendor-completions/_tunedb
"$bin/tunedb" completion fish | emit share/fish/vendor_completions.d/tunedb.fish
put share/doc/tunedb/examples tools/capi/examples/* tools/python/examples/*.py
for page in README.md LICENSE* docs/*.md; do
	if [ -f "$page" ]; then put "share/doc/tunedb/$(dirname "$page")" "$page"; fi
done
