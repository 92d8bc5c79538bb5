#!/usr/bin/env bash
# Python's linters, CycloneDX's validator, and auditwheel as a second opinion on a wheel's tag.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

make_venv() {
  python3 -m venv --clear "$tools/python"
  "$tools/python/bin/pip" install -q "$@"
}
once python make_venv 'auditwheel==6.*' 'cyclonedx-python-lib[json-validation]==11.*' mypy ruff
ln -sf "$tools"/python/bin/{mypy,ruff} "$tools/bin/"
