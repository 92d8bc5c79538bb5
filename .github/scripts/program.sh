#!/usr/bin/env bash
# Builds the program for CPU, x86_64 or aarch64, into the folder OUT: as a wheel, and as a plain file.
set -euo pipefail
mkdir -p "$OUT"
out=$(realpath "$OUT") name=magma-build-$CPU tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
cd "$(dirname "$0")/../.."

rustup target add "$CPU-unknown-linux-gnu"
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet 'maturin[zig]>=1.9,<2'
# zig links against glibc 2.17 on any machine, and maturin refuses the wheel if it needs a newer one.
PATH=$tools/bin:$PATH maturin build --release --zig --compatibility manylinux2014 --target "$CPU-unknown-linux-gnu" --out "$out"

python3 -m zipfile --extract "$out"/magma_build-*"$CPU".whl "$tools/wheel"
install "$tools"/wheel/*.data/scripts/magma-build "$out/$name"
.github/actions/magma-build/install.sh source >"$out/$name.source"
(cd "$out" && sha256sum "$name" >"$name.sha256")
