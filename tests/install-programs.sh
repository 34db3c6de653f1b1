#!/bin/sh
# Installs the programs that the tests need and that pip cannot supply.
set -eu

# Only the real-model test needs Ollama, and it skips without it, so a failure here is not the set-up's.
if [ -z "${ARENA_OLLAMA:-}" ] && [ ! -x .programs/ollama/bin/ollama ] &&
  ! command -v ollama >/dev/null && command -v micromamba >/dev/null; then
  echo "Installing Ollama's CPU build into .programs"
  micromamba create --yes --quiet --prefix "$PWD/.programs/ollama" --override-channels --channel conda-forge \
    'ollama=*=cpu*' || {
    rm -rf .programs/ollama
    echo "Ollama could not be installed, so the real-model test will be skipped." >&2
  }
fi

missing=""
.venv/bin/python -c 'from arena_server.paint.chromium import find_chromium; raise SystemExit(not find_chromium())' ||
  missing="$missing chromium fonts-dejavu-core"
command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
command -v npm >/dev/null || missing="$missing nodejs npm"
command -v git >/dev/null || missing="$missing git"
[ "$(uname)" != Linux ] || command -v bwrap >/dev/null || missing="$missing bubblewrap"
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
