#!/usr/bin/env bash
# CUDA 12.9 as a user's own toolkit, and NVIDIA's binary tools, as a second opinion on device code.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

once cuda-12.9 conda_install cuda-12.9 cuda-version=12.9 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev \
  libcublas-dev libcusparse-dev
once wheels pip_install wheels 'nvidia-cuda-cuobjdump==13.2.*' 'nvidia-cuda-nvdisasm==13.2.*' 'sccache==0.16.*'
ln -sf "$tools"/wheels/nvidia/cu13/bin/{cuobjdump,nvdisasm} "$tools/wheels/bin/sccache" "$tools/bin/"
