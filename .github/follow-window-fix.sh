#!/bin/bash
# Fails unless doctor sees AppArmor's restriction, and the fix that it prints lifts it.
#
# usage: follow-window-fix.sh COMMAND...
set -euo pipefail
window() {
  DISPLAY=:0 "$@" doctor --json | jq '.checks[] | select(.name == "window")'
}

before=$(window "$@")
jq -e '.detail | startswith("AppArmor")' <<<"$before"
sh -exc "$(jq -r .fix <<<"$before")"
window "$@" | jq -e '.status == "ok"'
