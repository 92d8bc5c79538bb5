#!/usr/bin/env bash
# Gives the jobs of CONFIG as `matrix`, as `smoke` those that GPU_RUNNERS has a runner for, and as `shards` each
# of them SHARDS times.
set -euo pipefail

if [ "${PUBLISH:-}" = true ] && [ -z "${REMOTE:-}" ]; then
  echo "error: there is nowhere to publish; set the input remote" >&2
  exit 2
fi

matrix=$(magma-build plan --github-matrix "--config=$CONFIG")
smoke=$(jq -c --argjson runners "${GPU_RUNNERS:-"{}"}" '
  (($runners | keys) - ["cuda", "hip", .include[].target]) as $unknown
  | if $unknown != [] then error("MAGMA_GPU_RUNNERS names neither a target nor a back end: \($unknown)") else . end
  | [.include[] | .runner = ($runners[.target] // $runners[.backend]) | select(.runner)]' <<<"$matrix")
shards=$(jq -c --arg count "${SHARDS:-1}" '
  (.include | length) as $targets
  | ($count | gsub("^\\s+|\\s+$"; "") | if test("^[1-9][0-9]*$") then tonumber else null end) as $shards
  | if $shards == null or $shards * $targets > 256 then
      error("shards is \($count | tojson); give a number from 1 to \(256 / $targets | floor), since a matrix has at most 256 jobs")
    else . end
  | [.include[] | select($shards > 1) | {target, package, shard: range(1; $shards + 1), $shards}]' <<<"$matrix")
printf 'matrix=%s\nsmoke=%s\nshards=%s\n' "$matrix" "$smoke" "$shards" >>"$GITHUB_OUTPUT"
jq -r --argjson smoke "$smoke" '
  "<table><tr><th>target</th><th>package</th><th>architectures</th><th>smoke test on</th></tr>",
  (.include[] | .target as $target | ([$smoke[] | select(.target == $target).runner][0] // "no runner") as $runner
    | @html "<tr><td>\(.target)</td><td>\(.package)</td><td>\(.archs)</td><td>\($runner)</td></tr>"),
  "</table>"' <<<"$matrix" >>"$GITHUB_STEP_SUMMARY"
