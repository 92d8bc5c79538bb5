#!/usr/bin/env bash
# Puts PACKAGE on BASE as IMAGE:latest and IMAGE:YYYYMMDD-<short sha>, and checks it. Pushes nothing.
set -euo pipefail

dated=$IMAGE:$(date -u +%Y%m%d)-${GITHUB_SHA:0:7}
result=$(magma-build image --json "--base=$BASE" "--tag=$dated" "--tag=$IMAGE:latest" \
  "--label=org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
  "--label=org.opencontainers.image.revision=$GITHUB_SHA" -- "$PACKAGE")
printf 'engine=%s\ndated=%s\n' "$(jq -r .engine <<<"$result")" "$dated" >>"$GITHUB_OUTPUT"
jq -r '@html "<h3>\(.tags | join(", "))</h3><p>MAGMA loads from \(.homes | join(", "))</p>"' \
  <<<"$result" >>"$GITHUB_STEP_SUMMARY"
