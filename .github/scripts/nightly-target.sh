#!/usr/bin/env bash
# Gives the target of CONFIG for the version TOOLKIT, or else for the newest toolkit, and its image.
set -euo pipefail

magma-build plan --github-matrix "--config=$CONFIG" | jq -r '
  (env.TOOLKIT // "") as $wanted
  | ([.include[] | select($wanted == "" or .toolkit_version == $wanted)]
      | max_by(.toolkit_version | split(".") | map(tonumber)))
    // error("no target has the toolkit \($wanted | tojson); there are \([.include[].toolkit_version] | join(", "))")
  | if .container == "" then error("\(.target) has no container to be the base: give it one") else . end
  | "target=\(.target)", "base=\(.container)"' >>"$GITHUB_OUTPUT"
