#!/usr/bin/env bash
# HIP 7 from Debian's experimental suite, for building only: it lacks the kernel libraries behind hipBLAS.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

once rocm-7 unpack_debs rocm-7 amd64 'sid experimental' 'librocblas|librocsolver|librocsparse' \
  hipcc libhipblas-dev libhipsparse-dev g++ g++-14 bash dash coreutils grep sed
