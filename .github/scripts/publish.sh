#!/usr/bin/env bash
# Uploads the packages in the folder DIST to REMOTE.
set -euo pipefail

magma-build upload --json --publish "--to=$REMOTE" ${ACL:+"--acl=$ACL"} -- "$DIST"/* |
  jq -r '.[] | @html "<p><code>\(.url)</code>: \(.outcome)</p>"' >>"$GITHUB_STEP_SUMMARY"
