#!/bin/sh
# Makes .venv, installs the `just` command runner in it, and hands over to the justfile.
set -e
cd "$(dirname "$0")"
[ -x .venv/bin/just ] || { python3 -m venv .venv && .venv/bin/pip install --quiet rust-just; }
exec .venv/bin/just "$@"
