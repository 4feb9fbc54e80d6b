#!/bin/sh
# Installs what a job needs and this machine lacks. It is a shell script because it runs before
# the Node that can execute our TypeScript has been installed.
#
# usage: setup.sh build|app|test|check|bench
set -eu
cd "$(dirname "$0")/.."
job=$1

# Shows what a command printed only if it fails.
quietly() {
  log=$(mktemp)
  status=0
  "$@" >"$log" 2>&1 </dev/null || status=$?
  [ "$status" = 0 ] || tail -n 40 "$log" >&2
  rm -f "$log"
  return "$status"
}

install_npm_packages() {
  stamp=node_modules/.unspool-lock
  cmp -s package-lock.json "$stamp" && return
  echo "Installing npm packages and building Unspool. This takes a few minutes, once." >&2
  # Where its binary cannot be downloaded, zstd-napi is compiled, by default on one core. The
  # warnings are about the system's Node, which the tools do not run on. The other flags undo
  # those of an `npm pack` that has called us.
  quietly env JOBS="${JOBS:-max}" npm ci --include=dev --loglevel=error --no-audit --no-fund \
    --dry-run=false --json=false
  cp package-lock.json "$stamp"
}

missing=
# usage: need PACKAGE COMMAND_OR_PATH...
need() {
  package=$1
  shift
  for wanted; do
    if command -v "$wanted" >/dev/null 2>&1 || [ -e "$wanted" ]; then return; fi
  done
  missing="$missing $package"
}

# Fails if something is still missing.
install_system_packages() {
  [ -n "$missing" ] || return 0
  command -v apt-get >/dev/null 2>&1 || return 1
  if [ "$(id -u)" = 0 ]; then
    as_root=env
  elif sudo -n true 2>/dev/null; then
    as_root="sudo -n env"
  else
    return 1
  fi
  echo "Installing system packages:$missing" >&2
  # One source that is out of reach fails the update, and may not matter.
  # shellcheck disable=SC2086
  $as_root apt-get update -qq >/dev/null 2>&1 || true
  # shellcheck disable=SC2086
  quietly $as_root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    $missing
}

# usage: name_missing CONSEQUENCE
name_missing() {
  if ! command -v apt-get >/dev/null 2>&1; then
    echo "$1 Install what Debian calls:$missing" >&2
    return
  fi
  echo "$1 Paste this line, and run the command again:" >&2
  install="apt-get install -y --no-install-recommends$missing"
  if [ "$(id -u)" = 0 ]; then
    echo "  apt-get update && $install" >&2
  elif command -v sudo >/dev/null 2>&1; then
    echo "  sudo apt-get update && sudo $install" >&2
  else
    echo "  su - -c 'apt-get update && $install'" >&2
  fi
}

# usage: install_from_conda FOLDER:PACKAGE...
install_from_conda() {
  for wanted; do
    prefix=$HOME/.cache/unspool-dev/${wanted%%:*}
    [ -f "$prefix/installed" ] && continue
    if ! command -v micromamba >/dev/null 2>&1; then
      echo "Without micromamba, what needs ${wanted#*:} will be skipped." >&2
      continue
    fi
    echo "Installing ${wanted#*:} in $prefix" >&2
    rm -rf "$prefix"
    if micromamba create -y -q -p "$prefix" -c conda-forge "${wanted#*:}" >/dev/null; then
      touch "$prefix/installed"
    else
      echo "That failed, so what needs it will be skipped." >&2
    fi
  done
}

# A current Go ships pprof as source, and building it would outlast the test that asked first.
build_pprof() {
  tools=$HOME/.cache/unspool-dev
  [ -f "$tools/go-current/installed" ] && [ ! -x "$tools/go-current/bin/pprof" ] || return 0
  echo "Building Go's pprof" >&2
  GOCACHE=$tools/go-cache GOTOOLCHAIN=local GOFLAGS= CGO_ENABLED=0 \
    "$tools/go-current/bin/go" build -o "$tools/go-current/bin/pprof" cmd/pprof
}

need g++ g++
need make make
# node-gyp needs it, and only while npm's packages are installed.
[ -f node_modules/.unspool-lock ] || need python3 python3
for_any_build=$missing
[ "$job" = build ] || need clang clang
[ "$job" = build ] || need libbpf-dev /usr/include/bpf/libbpf.h
case $job in
test | check | bench)
  need chromium chromium chromium-browser google-chrome
  need fonts-dejavu-core /usr/share/fonts/truetype/dejavu /usr/share/fonts/dejavu-sans-fonts
  need binutils readelf
  need lld ld.lld
  need llvm llvm-objcopy
  need dwz dwz
  need musl-tools musl-gcc
  need libc6-dbg /usr/lib/debug/.build-id
  need libboost-context-dev /usr/share/doc/libboost-context-dev
  need golang-go go
  need gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc
  need libc6-dev-arm64-cross /usr/aarch64-linux-gnu/lib/libc.a
  need qemu-user qemu-aarch64
  need xz-utils xz
  need zstd zstd
  need linux-perf perf
  need gdb gdb
  need luajit luajit
  need php-cli php
  need libdevel-nytprof-perl nytprofhtml
  need python3-dev /usr/bin/python3-config
  need python3-greenlet /usr/lib/python3/dist-packages/greenlet
  need default-jdk-headless javac
  need strace strace
  need sudo sudo
  need openssl openssl
  need debuginfod debuginfod
  need libjemalloc-dev jeprof
  need libgoogle-perftools-dev /usr/include/gperftools/profiler.h
  need util-linux unshare
  # Without CPython's DWARF, there would be few inlined frames to find.
  [ "$job" != bench ] || need python3-dbg python3-dbg
  [ "$job" != bench ] || need libpython3.11-testsuite /usr/lib/python3.11/test/test_argparse.py
  [ "$job" != check ] || need clang-format clang-format
  ;;
esac

if ! install_system_packages; then
  if [ -n "$for_any_build" ]; then
    name_missing "Unspool cannot be built without some system packages."
    exit 1
  elif [ "$job" = app ]; then
    name_missing "Some system packages are missing, so the eBPF sampler is left out."
  else
    name_missing "Some system packages are missing, and what needs them will be skipped."
    # In CI a skipped test must not pass for a green one.
    [ -z "${CI:-}" ] || exit 1
  fi
fi
install_npm_packages

case $job in
test | check | bench)
  # Older and newer releases than a distribution has, for the formats that changed between them.
  install_from_conda go-oldest:go-nocgo=1.16 go-current:'go-nocgo>=1.26' \
    binutils-sframe2:binutils_impl_linux-64=2.45 binutils-sframe3:binutils_impl_linux-64=2.46 \
    jdk-21:openjdk=21 jdk-current:'openjdk>=25'
  install_from_conda python-3.10:python=3.10 python-3.12:python=3.12 python-3.13:python=3.13 \
    python-3.14:python=3.14 python-3.15:python=3.15 \
    python-3.13t:python-freethreading=3.13 python-3.14t:python-freethreading=3.14
  install_from_conda node-22:nodejs=22 node-current:'nodejs>=26'
  build_pprof
  [ "$job" != bench ] || install_from_conda samply:samply
  ;;
esac
