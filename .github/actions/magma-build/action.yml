name: magma-build
description: Puts magma-build on the PATH, and builds one target of a magma-build.toml

inputs:
  target:
    description: The target to build; with none, the program is only installed
    default: ""
  config:
    description: The configuration file
    default: magma-build.toml
  remote:
    description: s3://BUCKET/PREFIX to take the package from, or else the steps that it has
    default: ""
  publish:
    description: With "true", upload to the remote; of several jobs that want the package, one builds
    default: "false"
  acl:
    description: The canned ACL of what is published, such as public-read
    default: ""
  shards:
    description: Into how many shares the compiling is split; only of use with `shard`
    default: "1"
  shard:
    description: The share, from 1, that this job compiles into the remote. It makes no package, and needs `publish`
    default: ""
  timeout-minutes:
    description: When to stop the build. Use this in place of the step's own limit, after which nothing is cached
    default: "0"
  repository:
    description: The repository whose releases have the compiled program; by default the action's own
    default: ""

outputs:
  package:
    description: The package's path; its .sha256 and .intoto.json files are beside it
    value: ${{ steps.build.outputs.package }}

# Inputs reach the scripts as variables, never as part of their text.
runs:
  using: composite
  steps:
    - id: program
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" key'
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/magma-build/bin
        key: magma-build-program-${{ steps.program.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh"'
      env:
        REPOSITORY: ${{ inputs.repository || github.action_repository || github.repository }}

    # A shard keeps its steps in the bucket.
    - if: inputs.target != '' && inputs.shard == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/magma-build/cache/steps
        key: magma-build-steps-${{ inputs.target }}/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: magma-build-steps-${{ inputs.target }}/
    - id: build
      if: inputs.target != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/build.sh"'
      env:
        MAGMA_BUILD_CACHE: ${{ runner.temp }}/magma-build/cache
        TARGET: ${{ inputs.target }}
        CONFIG: ${{ inputs.config }}
        REMOTE: ${{ inputs.remote }}
        PUBLISH: ${{ inputs.publish }}
        ACL: ${{ inputs.acl }}
        SHARDS: ${{ inputs.shards }}
        SHARD: ${{ inputs.shard }}
        TIMEOUT_MINUTES: ${{ inputs.timeout-minutes }}
    # Also after a failure or a timeout, so that the next run continues.
    - if: always() && inputs.target != '' && inputs.shard == '' && steps.build.outputs.outcome != 'downloaded'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/magma-build/cache/steps
        key: magma-build-steps-${{ inputs.target }}/${{ github.run_id }}-${{ github.run_attempt }}
