#!/usr/bin/env bash
# HIP 6.4 in a Debian root directory, and a podman image made from that root.
# Without root, skips: rocm podman
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

root=$tools/rocm-6.4

make_root() {
  as_root rm -rf "$root"
  as_root debootstrap --variant=minbase sid "$root" "$(debian_mirror)" >/dev/null
  # Only a GPU loads these kernels, which are 3 GB.
  as_root tee "$root/etc/dpkg/dpkg.cfg.d/tests" <<<'path-exclude=/usr/lib/*/rocblas/*' >/dev/null
  # A mirror may serve a dated snapshot of sid.
  as_root chroot "$root" apt-get update -qq -o Acquire::Check-Valid-Until=false
  as_root chroot "$root" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
  as_root chroot "$root" apt-get clean
}

# Without the kernel libraries behind hipBLAS, which are most of the root and which no link reads.
make_image() {
  as_root tar -C "$root" -c --exclude='librocblas*' --exclude='librocsolver*' --exclude='librocsparse*' \
    --exclude='*hipblaslt*' --exclude=rocblas --exclude=./usr/share/doc --exclude=./var --exclude='./dev/*' . |
    podman import --quiet - "$1"
}

once rocm-root make_root hipcc libhipblas-dev libhipsparse-dev libopenblas-dev g++ pkgconf

# Settings that let podman run inside a CI machine's own sandbox, with storage of its own.
mkdir -p "$tools/podman"
cat >"$CONTAINERS_CONF" <<CONF
[containers]
default_ulimits = ["nofile=1024:20000", "nproc=4096:4096"]
netns = "none"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
CONF
cat >"$CONTAINERS_STORAGE_CONF" <<CONF
[storage]
driver = "overlay"
graphroot = "$tools/podman/images"
runroot = "/tmp/magma-build-tests-podman-$(id -u)"
CONF
once rocm-image make_image localhost/magma-build-tests-rocm
