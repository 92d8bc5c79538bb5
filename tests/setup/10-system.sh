#!/usr/bin/env bash
# Debian's packages.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

apt_install bubblewrap bzip2 ccache clang-format cppcheck debootstrap g++-aarch64-linux-gnu gfortran lbzip2 libopenblas-dev libopenblas64-dev patch lmod pkgconf podman python3 qemu-user runc shellcheck tinyproxy-bin xz-utils zstd
