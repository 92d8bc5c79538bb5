#!/usr/bin/env bash
# Builds the sweep as ./sweep: build.sh PREFIX TOOLKIT, where PREFIX holds a shared MAGMA with 32-bit integers.
# The program looks routines up by name, so with LD_LIBRARY_PATH it runs on any other such package too.
set -euo pipefail
source=$(realpath "$(dirname "$0")") prefix=$(realpath "$1") toolkit=$2
flags=()
eval "flags=($(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --define-variable=toolkit="$toolkit" --cflags magma))"
flags+=(-std=c++17 -Wall -Wno-deprecated-declarations -x c++ -c -)

# The headers take longer to compile than the code, so each folder is one unit. Only the first has loops worth optimising.
printf '#include "%s"\n' "$source"/*.cpp | g++ -O1 "${flags[@]}" -o sweep-core.o
printf '#include "%s"\n' "$source"/drivers/*.cpp | g++ -O0 "${flags[@]}" -o sweep-drivers.o
g++ sweep-core.o sweep-drivers.o -o sweep -L"$prefix/lib" -Wl,--no-as-needed,--enable-new-dtags,-rpath,"$prefix/lib" \
  -lmagma -lopenblas -ldl
