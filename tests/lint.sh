#!/usr/bin/env bash
# The formatters, linters and type checkers. tests/run installs them, and runs this.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

cargo fmt --all --check
rustfmt --check --edition 2024 magma-sys/generate/src/main.rs tests/consumers/rust/{main.rs,cmake/build.rs,cmake/src/main.rs}
DOCS_RS=1 cargo clippy --locked --workspace --all-targets -- -D warnings
# The workspace turns on features that these are also used without.
cargo clippy --locked -p magma-build --no-default-features -- -D warnings
DOCS_RS=1 cargo clippy --locked -p magma-sys --all-targets -- -D warnings
DOCS_RS=1 cargo clippy --locked -p magma-linalg --features link -- -D warnings
linalg=magma-linalg/cudarc,magma-linalg/faer,magma-linalg/nalgebra,magma-linalg/ndarray,cudarc/cuda-13000
DOCS_RS=1 cargo clippy --locked -p magma-linalg --features "$linalg" --all-targets -- -D warnings
DOCS_RS=1 RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps -p magma-linalg --features "$linalg"
DOCS_RS=1 RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps -p magma-build -p magma-smoke -p magma-sys
git ls-files -z '*.sh' 'tests/gpu-kit/*' tests/run .ci/run | xargs -0 shellcheck --external-sources
python=(examples/python magma-build/templates/wheel)
ruff check --no-cache "${python[@]}"
ruff format --no-cache --check "${python[@]}"
# The example is checked where NumPy and a wheel are installed, by the walk-through's test.
mypy --strict --cache-dir=/dev/null magma-build/templates/wheel
clang-format --dry-run --Werror magma-build/emulator/* tests/fixtures/{lazy-driver.c,stand-in.cpp,trials.cu}
cppcheck --quiet --error-exitcode=1 --enable=warning,performance,portability --inline-suppr \
  --language=c++ --std=c++17 magma-build/emulator/*
