#!/usr/bin/env bash
# An S3 server, and the checker of GitHub's workflows.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. tests/setup/lib.sh

once publishing conda_install publishing minio-server actionlint
ln -sf "$tools"/publishing/bin/{minio,actionlint} "$tools/bin/"
