#!/bin/sh
# Installs the programs that the tests need and that pip cannot supply.
set -eu

# from_conda_forge NAME PACKAGE: for a program that one test needs and skips without, so a failure is not the set-up's.
from_conda_forge() {
  if [ ! -x ".programs/$1/bin/$1" ] && ! command -v "$1" >/dev/null && command -v micromamba >/dev/null; then
    echo "Installing $1 into .programs"
    micromamba create --yes --quiet --prefix "$PWD/.programs/$1" --override-channels --channel conda-forge "$2" || {
      rm -rf ".programs/$1"
      echo "$1 could not be installed, so the test that needs it will be skipped." >&2
    }
  fi
}
[ -n "${ARENA_OLLAMA:-}" ] || from_conda_forge ollama 'ollama=*=cpu*'
from_conda_forge actionlint actionlint

missing=""
"${PYTHON:-python3}" -c 'from arena_server.checks.paint.chromium import find_chromium; raise SystemExit(not find_chromium())' ||
  missing="$missing chromium fonts-dejavu-core"
command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
command -v nginx >/dev/null || [ -x /usr/sbin/nginx ] || missing="$missing nginx-light"
command -v npm >/dev/null || missing="$missing nodejs npm"
command -v openssl >/dev/null || missing="$missing openssl"
command -v git >/dev/null || missing="$missing git"
[ "$(uname)" != Linux ] || command -v bwrap >/dev/null || missing="$missing bubblewrap"
[ "$(uname)" != Linux ] || "${PYTHON:-python3}" -c 'import ctypes; ctypes.CDLL("libseccomp.so.2")' 2>/dev/null ||
  missing="$missing libseccomp2"
[ -n "$missing" ] || exit 0

[ "$(id -u)" = 0 ] && as_root="" || as_root="sudo"
echo "The tests need these from ${as_root:+sudo }apt-get:$missing"
if ! command -v apt-get >/dev/null || ! $as_root true; then
  echo "Install these and run make test again:$missing. ARENA_CHROMIUM can name a browser that is not on PATH." >&2
  exit 1
fi
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
