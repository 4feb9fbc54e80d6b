#!/bin/sh
# Builds the native code into dist/native. It is a shell script because an installed package runs it
# too, where no Node can execute our TypeScript.
#
# usage: native.sh [--quiet]
set -eu
cd "$(dirname "$0")/../native"

if ! make -s -j"$(nproc)" || ! make -s -C demo; then
  echo "The native code did not build. It needs: sudo apt-get install g++ make" >&2
  exit 1
fi

# Without its toolchain, the rest of the product still builds.
make -s -C bpf -q >/dev/null 2>&1 && exit
make -s -C bpf possible >/dev/null 2>&1 && make -s -C bpf && exit
[ "${1:-}" = --quiet ] ||
  echo "The eBPF sampler is left out. It needs: sudo apt-get install clang libbpf-dev" >&2
