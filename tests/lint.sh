#!/usr/bin/env bash
# The formatters, linters and type checkers. tests/run installs them, and runs this.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

cargo fmt --all --check
rustfmt --check --edition 2024 magma-sys/generate/src/main.rs tests/consumers/rust/{main.rs,cmake/build.rs,cmake/src/main.rs}
export DOCS_RS=1
linalg=magma-linalg/cudarc,magma-linalg/faer,magma-linalg/nalgebra,magma-linalg/ndarray,cudarc/cuda-13000
# These three select the same dependencies with the same features, so each is checked once. faer alone takes half a minute.
cargo clippy --locked --workspace --all-targets -- -D warnings
cargo clippy --locked --workspace --all-targets --features "$linalg" -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --workspace --lib --examples --features "$linalg"
# The workspace turns on features that these are also used without.
cargo clippy --locked -p magma-build --no-default-features -- -D warnings
cargo clippy --locked -p magma-sys --all-targets -- -D warnings
cargo clippy --locked -p magma-linalg --features link -- -D warnings
[ "${1:-}" != long ] || cargo clippy --locked -p magma-linalg --features "$linalg" -- -D warnings
git ls-files -z '*.sh' 'tests/gpu-kit/*' tests/run .ci/run | xargs -0 shellcheck --external-sources
python=(examples/python magma-build/templates/wheel)
ruff check --no-cache "${python[@]}"
ruff format --no-cache --check "${python[@]}"
# The example is checked where NumPy and a wheel are installed, by the walk-through's test.
mypy --strict --cache-dir=/dev/null magma-build/templates/wheel
clang-format --dry-run --Werror magma-build/emulator/* tests/fixtures/{lazy-driver.c,mistakes.cu,stand-in.cpp,trials.cu} \
  examples/cmake/src/*.c tests/sizes/* tests/sweep/*.{cpp,h} tests/sweep/drivers/*
cppcheck --quiet --error-exitcode=1 --enable=warning,performance,portability --inline-suppr \
  --language=c++ --std=c++17 magma-build/emulator/*
