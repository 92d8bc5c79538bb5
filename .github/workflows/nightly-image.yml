# Makes an image with MAGMA, PyTorch's nightly build and its source, for one toolkit. Only a scheduled run pushes it.
name: Nightly image

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      toolkit:
        description: A toolkit version of the configuration; the newest if left empty
        type: string

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CONFIG: examples/pytorch/magma-build.toml
  IMAGE: ${{ vars.MAGMA_IMAGE || 'localhost/magma' }}
  AWS_REGION: ${{ vars.AWS_REGION || 'us-east-1' }}

jobs:
  image:
    if: github.event_name != 'schedule' || vars.MAGMA_IMAGE != ''
    runs-on: ${{ vars.MAGMA_RUNNER || 'ubuntu-24.04' }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/magma-build
      - id: choose
        run: .github/scripts/nightly-target.sh
        env:
          TOOLKIT: ${{ inputs.toolkit }}
      - id: build
        uses: ./.github/actions/magma-build
        with:
          timeout-minutes: 270
          target: ${{ steps.choose.outputs.target }}
          config: ${{ env.CONFIG }}
          remote: ${{ vars.MAGMA_REMOTE }}
      - id: image
        run: .github/scripts/nightly-image.sh
        env:
          PACKAGE: ${{ steps.build.outputs.package }}
          BASE: ${{ steps.choose.outputs.base }}
          PIP: torch
          IMPORT: torch torch.linalg
          INDEX: ${{ vars.MAGMA_PIP_INDEX }}
          SOURCE: ${{ github.server_url }}/pytorch/pytorch#nightly:/opt/pytorch
      - name: Push
        if: github.event_name == 'schedule'
        run: |
          "$ENGINE" login "--username=$REGISTRY_USER" --password-stdin "${IMAGE%%/*}" <<<"$REGISTRY_PASSWORD"
          "$ENGINE" push "$DATED"
          "$ENGINE" push "$IMAGE:latest"
        env:
          ENGINE: ${{ steps.image.outputs.engine }}
          DATED: ${{ steps.image.outputs.dated }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
