#!/bin/sh
# Installs the programs that the tests need and that pip cannot supply: Chromium, Node.js and git.
set -eu

missing=""
.venv/bin/python -c 'from arena_server.paint.chromium import find_chromium; raise SystemExit(not find_chromium())' ||
  missing="$missing chromium fonts-dejavu-core"
command -v npm >/dev/null || missing="$missing nodejs npm"
command -v git >/dev/null || missing="$missing git"
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
  echo "Install these and run make test again:$missing. ARENA_CHROMIUM can name a browser that is not on PATH." >&2
  exit 1
fi
[ "$(id -u)" = 0 ] && as_root="" || as_root="sudo"
echo "Installing with apt-get:$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
