#!/usr/bin/env bash
# Compiles the program from the action's own checkout, unless it was restored, and puts it on the
# PATH. `install.sh key` only names the cache entry.
set -euo pipefail
cd "$(dirname "$0")/../../.."

if [ "${1:-}" = key ]; then
  # The system's release is in it, since the program needs that C library.
  key=$(find -L /etc/os-release Cargo.toml Cargo.lock magma-build magma-smoke -type f ! -path '*/dist/*' -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
  echo "key=$(uname -m)-${key%% *}" >>"$GITHUB_OUTPUT"
  exit
fi

home=$RUNNER_TEMP/magma-build
if [ ! -x "$home/bin/magma-build" ]; then
  cargo build --locked --release -p magma-build --target-dir "$home/target"
  install -D "$home/target/release/magma-build" "$home/bin/magma-build"
fi
echo "$home/bin" >>"$GITHUB_PATH"
