#!/usr/bin/env bash
# An OpenBLAS for the run of all of MAGMA's testers. Debian 12's reads past a vector in cgemv and zgemv: see docs/testers.md.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

once openblas conda_install openblas 'libopenblas=0.3.34=pthreads*'
