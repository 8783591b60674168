#!/bin/sh
# Checks the other ways to build: without cgo, with CMake, and from outside the module.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build ./...
CGO_ENABLED=0 go build . ./tree/... ./models/... ./engine/openai ./labelled/...

cmake -S . -B "$work/cmake" --log-level=WARNING -DSAPWOOD_CUDA=off
cmake --build "$work/cmake"
(cd / && "$work/cmake/sapwood" score --model shape:tiny --prompt a b)

scripts/test-outside.sh

# needing VERSION builds a library that needs that version of another.
needing() {
	echo "$1 { f; };" >"$work/versions"
	echo 'void f(void) {}' | cc -shared -fPIC -x c -Wl,--version-script="$work/versions" -o "$work/libf.so" -
	echo 'void f(void); void g(void) { f(); }' | cc -shared -fPIC -x c -o "$work/libg.so" - -L"$work" -lf
}
for version in GLIBC_2.4 GLIBC_2.35 GLIBCXX_3.4.30; do
	needing $version
	scripts/check-glibc.sh "$work/libg.so"
done
for version in GLIBC_2.36 GLIBC_ABI_DT_RELR GLIBCXX_3.4.31; do
	needing $version
	if scripts/check-glibc.sh "$work/libg.so" 2>"$work/log" || ! grep -q "needs $version" "$work/log"; then
		echo "check-glibc.sh let $version pass" >&2
		exit 1
	fi
done
