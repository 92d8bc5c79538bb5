#!/usr/bin/env bash
# MAGMA's source, CUDA 13.0 for both platforms, CMake and Ninja, as magma-build itself installs them.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

# provision FLAG...: a first build, in which magma-build downloads whatever those flags need.
provision() {
  local tool
  MAGMA_BUILD_CACHE=$tools/cache "${magma_build:?}" build "$@" --source debian --routines dlacpy --out "$tools/cache/dist"
  for tool in "$tools"/cache/toolchains/{cmake-*/cmake/data/bin/cmake,ninja-*/bin/ninja}; do
    [ ! -e "$tool" ] || ln -sf "$tool" "$tools/bin/"
  done
}

provision --arch sm_90 --toolkit 13.0
provision --platform linux-aarch64 --arch sm_90 --toolkit 13.0
# The root has no CMake or Ninja, even where the host does.
[ ! -e "$tools/.done-rocm-root" ] || provision --arch gfx942 --container "$tools/rocm-6.4"
