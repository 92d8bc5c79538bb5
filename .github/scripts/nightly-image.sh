#!/usr/bin/env bash
# Puts PACKAGE on BASE as IMAGE:latest and IMAGE:YYYYMMDD-<short commit>, and checks it. Pushes nothing.
#
# PIP and IMPORT are lists of Python packages and modules, and `{toolkit}` in INDEX is as PyTorch spells it.
# SOURCE is URL#REVISION:DIR. The commit is SOURCE's, or else this repository's.
set -euo pipefail

commit=${GITHUB_SHA:0:7} flags=()
[ -z "${SOURCE:-}" ] || commit='{commit}' flags+=("--git=$SOURCE")
read -ra packages <<<"${PIP:-}"
read -ra modules <<<"${IMPORT:-}"
flags+=("${packages[@]/#/--pip=}" "${modules[@]/#/--import=}")
if [ "${#packages[@]}" != 0 ]; then
  if [ -z "${INDEX:-}" ]; then
    echo "error: no index is given for $PIP; set the repository variable MAGMA_PIP_INDEX" >&2
    exit 2
  fi
  toolkit=$(magma-build inspect --json -- "$PACKAGE" |
    jq -r 'if .backend == "hip" then "rocm" + .toolkit_version else "cu" + (.toolkit_version | gsub("\\."; "")) end')
  flags+=(--pip-pre "--pip-index=${INDEX//\{toolkit\}/$toolkit}")
fi

result=$(magma-build image --json "--base=$BASE" "--tag=$IMAGE:{date}-$commit" "--tag=$IMAGE:latest" "${flags[@]}" \
  "--label=org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
  "--label=org.opencontainers.image.revision=$GITHUB_SHA" -- "$PACKAGE")
jq -r '"engine=\(.engine)", "dated=\(.tags[0])"' <<<"$result" >>"$GITHUB_OUTPUT"
jq -r '@html "<h3>\(.tags | join(", "))</h3><p>MAGMA loads from \(.homes | join(", "))</p>"' \
  <<<"$result" >>"$GITHUB_STEP_SUMMARY"
