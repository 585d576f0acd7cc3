#!/bin/sh
# Makes the environments that the tests use, under .cache/environments, with micromamba from conda-forge.
# Usage: scripts/environments.sh [NAME...]    Default: oldest middle newest quick plugins time-machine pypy github. Those that exist are skipped.
set -eu

folder=$(cd "$(dirname "$0")/.." && pwd)/.cache/environments

packages_of() {
  case $1 in
    oldest) echo python=3.8 pytest=7 ;;
    middle) echo python=3.12 pytest=8 pytest-subtests setuptools pip ;;
    newest) echo python=3.15 pytest=9 ;;
    quick) echo python=3.11 pytest=7.4 setuptools pip ;;
    plugins) echo python=3.14 pytest=9 pytest-xdist pytest-cov pytest-randomly pytest-rerunfailures pytest-env \
      pytest-asyncio tox uv ;;
    time-machine) echo python=3.12 pytest=8 time-machine ;;
    pypy) echo pypy3.9 pytest ;;
    github) echo gh actionlint shellcheck ;;
    third-party) echo python=3.12 pytest=8 pytest-xdist toolz networkx sympy hypothesis ;;
    bench) echo python=3.12 pytest=9 pytest-xdist ;;
    lint) echo python=3.12 pytest=9 ruff mypy ;;
    *) echo "There is no environment named $1. Choose from oldest, middle, newest, quick, plugins, time-machine, pypy, github, third-party, bench and lint." >&2; return 2 ;;
  esac
}

is_whole() {
  bin=$folder/$1/bin
  if [ "$1" = github ]; then
    [ -x "$bin/gh" ] && [ -x "$bin/actionlint" ] && [ -x "$bin/shellcheck" ]
  else
    "$bin/python" -c 'import pytest' 2>/dev/null
  fi
}

[ $# -gt 0 ] || set -- oldest middle newest quick plugins time-machine pypy github
for name in "$@"; do
  packages=$(packages_of "$name")
  # An install that was cut short leaves a folder behind, so the folder alone says nothing.
  if is_whole "$name"; then
    echo "$name: already there"
    continue
  fi
  command -v micromamba >/dev/null || { echo 'micromamba is not on PATH. Install it, then run this again.' >&2; exit 2; }
  echo "$name: installing $packages"
  rm -rf "${folder:?}/$name"
  # shellcheck disable=SC2086
  micromamba create --quiet --yes --prefix "$folder/$name" --override-channels --channel conda-forge $packages
done
