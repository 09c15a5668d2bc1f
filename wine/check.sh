# `./just windows [TEST...]`: set-up, a user's journey and the tests, with Windows' Python under Wine.
set -euo pipefail
cd "$(dirname "$0")/.."
. wine/prepare.sh

windows venv/Scripts/ssm-local setup
[ $# -gt 0 ] || set -- $(grep -v '^#' wine/tests.txt)
windows venv/Scripts/python -m pytest -p wine.links -o cache_dir=build/wine/cache "$@"
