#!/usr/bin/env bash
# Debian's packages.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

apt_install bubblewrap bzip2 ccache clang-format cppcheck curl debootstrap g++-aarch64-linux-gnu gfortran jq lbzip2 libopenblas-dev libopenblas64-dev patch lmod make openssl pkgconf podman python3 python3-venv qemu-user runc shellcheck tinyproxy-bin unzip valgrind xz-utils zstd
