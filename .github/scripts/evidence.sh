#!/usr/bin/env bash
# Audits the one package in the folder DIST, and gives the files to attest: `package`, `sbom`, and as `subjects` the
# package with its statement.
set -euo pipefail

package=$(magma-build verify --json -- "$DIST"/* | jq -r .package)
sbom=$RUNNER_TEMP/sbom.cdx.json statement=$package.intoto.json
if [[ $package = *.whl ]]; then
  unzip -p "$package" '*/info/sbom.cdx.json' >"$sbom"
else
  tar -xOf "$package" info/sbom.cdx.json >"$sbom"
fi

subjects=$package
# A package that was taken from the remote has none, since another run built it.
if [ -e "$statement" ]; then
  read -r sha256 _ <"$package.sha256"
  if [ "$(jq -r '.subject[0].digest.sha256' "$statement")" != "$sha256" ]; then
    echo "error: $statement is about other bytes than $package; run the build job again" >&2
    exit 1
  fi
  subjects+=",$statement"
fi
printf 'package=%s\nsbom=%s\nsubjects=%s\nbuilt=%s\n' "$package" "$sbom" "$subjects" \
  "$([ -e "$statement" ] && echo true || echo false)" >>"$GITHUB_OUTPUT"
