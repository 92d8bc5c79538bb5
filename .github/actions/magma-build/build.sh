#!/usr/bin/env bash
# Builds TARGET of CONFIG, and writes the step's outputs and the job's summary.
set -euo pipefail

flags=(--json "--config=$CONFIG")
[ -z "${REMOTE:-}" ] || flags+=("--remote=$REMOTE")
[ -z "${ACL:-}" ] || flags+=("--acl=$ACL")
[ "${PUBLISH:-}" != true ] || flags+=(--publish)
if [ -n "${SHARD:-}" ]; then
  if [ "${PUBLISH:-}" != true ]; then
    echo "error: this shard's work would be lost with its runner; set the inputs remote and publish" >&2
    exit 2
  fi
  flags+=("--shard=$SHARD/${SHARDS:-1}")
fi

status=0
result=$(timeout "${TIMEOUT_MINUTES:-0}m" magma-build build "${flags[@]}" -- "$TARGET") || status=$?
[ "$status" != 124 ] || echo "error: stopped after $TIMEOUT_MINUTES minutes; run the job again, and it goes on from here" >&2
if [ "$status" != 0 ]; then
  jq -nr --argjson result "${result:-[]}" '
    @html "<h3>\(env.TARGET) failed</h3>",
    ($result[] | select(.error) | @html "<pre>\(.error)\n\(.hint // "")</pre>")' >>"$GITHUB_STEP_SUMMARY"
  exit "$status"
fi

if [ -n "${SHARD:-}" ]; then
  jq -r '.[0] | @html "<h3>\(env.TARGET): shard \(env.SHARD) of \(env.SHARDS) in \(.seconds | round) s</h3>"' \
    <<<"$result" >>"$GITHUB_STEP_SUMMARY"
  exit
fi

package=$(jq -r '.[0].path' <<<"$result")
read -r sha256 _ <"$package.sha256"
printf 'package=%s\noutcome=%s\n' "$package" "$(jq -r '.[0].outcome' <<<"$result")" >>"$GITHUB_OUTPUT"
jq -r --arg sha256 "$sha256" --arg details "$(magma-build inspect -- "$package")" '.[0] |
  @html "<h3>\(.package): \(.outcome) in \(.seconds | round) s</h3>",
  @html "<pre>\($details)\n\nSHA-256 \($sha256)</pre>"' <<<"$result" >>"$GITHUB_STEP_SUMMARY"
