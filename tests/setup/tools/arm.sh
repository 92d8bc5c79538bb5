#!/usr/bin/env bash
# What an Arm program needs to run under qemu-user.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

# shellcheck disable=SC1091 # it differs between machines
suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
once arm-root unpack_debs arm-root arm64 "$suite" none libopenblas0-serial libstdc++6
