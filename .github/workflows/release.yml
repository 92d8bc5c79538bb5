# Builds every target of the configuration, and publishes from main. docs/publishing.md lists the
# repository variables.
name: Release

on:
  push:
    branches: [main]
    paths: &paths
      - .github/actions/magma-build/**
      - .github/scripts/plan.sh
      - .github/workflows/release.yml
      - Cargo.lock
      - Cargo.toml
      - examples/pytorch/**
      - licenses/**
      - magma-build/**
      - magma-smoke/**
      - patches/**
  pull_request:
    paths: *paths
  workflow_dispatch:
    inputs:
      shards:
        description: Runners that compile each target (default MAGMA_SHARDS, or 1)
        type: string

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  CONFIG: examples/pytorch/magma-build.toml
  REMOTE: ${{ vars.MAGMA_REMOTE }}
  AWS_REGION: ${{ vars.AWS_REGION || 'us-east-1' }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      smoke: ${{ steps.plan.outputs.smoke }}
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/magma-build
      - id: plan
        run: .github/scripts/plan.sh
        env:
          GPU_RUNNERS: ${{ vars.MAGMA_GPU_RUNNERS }}
          SHARDS: ${{ inputs.shards || vars.MAGMA_SHARDS }}

  shard:
    name: ${{ matrix.package }} ${{ matrix.shard }}/${{ matrix.shards }}
    needs: plan
    # Every later build trusts these steps, so only main's code stores them.
    if: >-
      needs.plan.outputs.shards != '[]' && github.ref == 'refs/heads/main'
      && !github.event.repository.fork && vars.MAGMA_REMOTE != ''
    runs-on: ${{ vars.MAGMA_RUNNER || 'ubuntu-24.04' }}
    permissions:
      contents: read
      id-token: write
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v5
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: ${{ env.AWS_REGION }}
          role-duration-seconds: ${{ vars.AWS_ROLE_SECONDS || 3600 }}
      - uses: ./.github/actions/magma-build
        with:
          target: ${{ matrix.target }}
          config: ${{ env.CONFIG }}
          remote: ${{ env.REMOTE }}
          publish: true
          acl: ${{ vars.MAGMA_ACL }}
          shard: ${{ matrix.shard }}
          shards: ${{ matrix.shards }}

  build:
    name: ${{ matrix.package }}
    needs: [plan, shard]
    # It compiles whatever the shards have not stored.
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ${{ vars.MAGMA_RUNNER || 'ubuntu-24.04' }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v5
      - id: build
        uses: ./.github/actions/magma-build
        # Short of the job's six hours, to leave time for saving what was compiled.
        timeout-minutes: 330
        with:
          target: ${{ matrix.target }}
          config: ${{ env.CONFIG }}
          remote: ${{ env.REMOTE }}
      - name: Dry run of the upload
        run: magma-build upload "$PACKAGE" "--to=${REMOTE:-s3://no-bucket-is-set}"
        env:
          PACKAGE: ${{ steps.build.outputs.package }}
          DRY_RUN: enabled
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            ${{ steps.build.outputs.package }}
            ${{ steps.build.outputs.package }}.sha256
          compression-level: 0
          if-no-files-found: error
          overwrite: true

  smoke:
    name: smoke ${{ matrix.package }}
    needs: [plan, build]
    # A fork's code does not get onto the GPU machines.
    if: >-
      !cancelled() && needs.build.result == 'success'
      && needs.plan.outputs.smoke != '[]' && !github.event.pull_request.head.repo.fork
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.smoke) }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/magma-build
      - uses: actions/download-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: dist
      # Finding no GPU, status 77, is a failure on a runner that was chosen for its GPU.
      - run: magma-build smoke "dist/$PACKAGE"
        env:
          PACKAGE: ${{ matrix.package }}

  publish:
    needs: [build, smoke]
    if: >-
      !cancelled() && needs.build.result == 'success' && needs.smoke.result != 'failure'
      && github.event_name == 'push' && github.ref == 'refs/heads/main'
      && !github.event.repository.fork && vars.MAGMA_REMOTE != ''
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/magma-build
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: ${{ env.AWS_REGION }}
      - name: Upload
        run: |
          magma-build upload dist/*.tar.{bz2,gz,zst} "--to=$REMOTE" --publish ${ACL:+"--acl=$ACL"} --json |
            jq -r '.[] | @html "<p><code>\(.url)</code>: \(.outcome)</p>"' >>"$GITHUB_STEP_SUMMARY"
        shell: bash -O nullglob -eo pipefail {0}
        env:
          ACL: ${{ vars.MAGMA_ACL }}
