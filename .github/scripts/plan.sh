#!/usr/bin/env bash
# Gives the jobs of CONFIG as `matrix`, and as `smoke` those that GPU_RUNNERS has a runner for.
set -euo pipefail

matrix=$(magma-build plan --github-matrix "--config=$CONFIG")
smoke=$(jq -c --argjson runners "${GPU_RUNNERS:-"{}"}" '
  (($runners | keys) - ["cuda", "hip", .include[].target]) as $unknown
  | if $unknown != [] then error("MAGMA_GPU_RUNNERS names neither a target nor a back end: \($unknown)") else . end
  | [.include[] | .runner = ($runners[.target] // $runners[.backend]) | select(.runner)]' <<<"$matrix")
printf 'matrix=%s\nsmoke=%s\n' "$matrix" "$smoke" >>"$GITHUB_OUTPUT"
jq -r --argjson smoke "$smoke" '
  "<table><tr><th>target</th><th>package</th><th>architectures</th><th>smoke test on</th></tr>",
  (.include[] | .target as $target | ([$smoke[] | select(.target == $target).runner][0] // "no runner") as $runner
    | @html "<tr><td>\(.target)</td><td>\(.package)</td><td>\(.archs)</td><td>\($runner)</td></tr>"),
  "</table>"' <<<"$matrix" >>"$GITHUB_STEP_SUMMARY"
