# What the setup scripts share. Each of them installs one group of tools, unless it is there.
# shellcheck shell=bash

tools=${MAGMA_BUILD_TEST_TOOLS:-$HOME/.cache/magma-build-tests}
mkdir -p "$tools/bin"
export PATH=$PATH:$tools/bin
export CONTAINERS_CONF=$tools/podman/containers.conf CONTAINERS_STORAGE_CONF=$tools/podman/storage.conf
NEEDS_ROOT=77

heading() { printf '\n==> %s (%d s)\n' "$1" "$SECONDS"; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif sudo -n true 2>/dev/null; then
    sudo "$@"
  else
    echo "this needs root: $*" >&2
    exit "$NEEDS_ROOT"
  fi
}

apt_install() {
  local package missing=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ "${#missing[@]}" != 0 ] || return 0
  # A third party's repository that does not answer must not stop the rest.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# once NAME COMMAND...: runs the command unless it has succeeded before with the same words.
once() {
  local stamp=$tools/.done-$1
  shift
  [ "$(cat "$stamp" 2>/dev/null)" != "$*" ] || return 0
  "$@"
  echo "$*" >"$stamp"
}

# conda_install NAME SPEC...: packages from conda-forge, in $tools/NAME.
conda_install() {
  local name=$1
  shift
  command -v micromamba >/dev/null || { echo "the tests need micromamba: https://mamba.readthedocs.io" >&2; exit 1; }
  rm -rf "${tools:?}/$name"
  micromamba create -q -y -p "$tools/$name" -c conda-forge --override-channels "$@"
}

# pip_install NAME SPEC...: wheels, in $tools/NAME.
pip_install() {
  local name=$1
  shift
  rm -rf "${tools:?}/$name"
  python3 -m pip install -q --root-user-action=ignore --no-deps --only-binary=:all: --target "$tools/$name" "$@"
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/$' | sed -n 1p
}

# unpack_debs NAME ARCHITECTURE SUITES UNWANTED PACKAGE...: the packages and what they need, unpacked in $tools/NAME.
# The last of the suites is preferred, and packages whose names match the pattern UNWANTED are left out. It takes no
# root, and runs none of their scripts.
unpack_debs() {
  local root=$tools/$1 state=$tools/$1.apt architecture=$2 suites=$3 unwanted=$4 suite folder deb
  shift 4
  rm -rf "$root" "$state"
  mkdir -p "$state"/{lists/partial,debs,empty} "$root"/{proc,dev,tmp,etc}
  : >"$state/status"
  for suite in $suites; do echo "deb [check-valid-until=no] $(debian_mirror) $suite main"; done >"$state/sources.list"
  local apt=(apt-get -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/empty"
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "APT::Architecture=$architecture" -o "APT::Architectures::=$architecture" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update -qq
  "${apt[@]}" install -s --no-install-recommends -t "$suite" "$@" |
    sed -n 's/^Inst \([^ ]*\) (\([^ ]*\) .*/\1=\2/p' | grep -Ev "^($unwanted)" >"$state/wanted"
  (cd "$state/debs" && xargs "${apt[@]}" download -qq <"$state/wanted")
  for folder in bin lib lib64 sbin; do
    mkdir -p "$root/usr/$folder"
    ln -s "usr/$folder" "$root/$folder"
  done
  for deb in "$state"/debs/*.deb; do dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$root"; done
  rm -rf "$state"
}
