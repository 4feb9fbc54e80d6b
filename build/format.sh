#!/bin/sh
# usage: format.sh write|check
set -eu
cd "$(dirname "$0")/.."

native_sources() {
  find native test assets -name '*.c' -o -name '*.cc' -o -name '*.h'
}

if [ "$1" = write ]; then
  prettier --log-level warn --write .
  native_sources | xargs clang-format -i
else
  prettier --check .
  native_sources | xargs clang-format --dry-run --Werror
fi
