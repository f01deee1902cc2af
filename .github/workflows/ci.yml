name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_TERM_COLOR: always
  # ci/rust-version holds this to the rust-version in Cargo.toml.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  check:
    name: ${{ matrix.script }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        script: [ci/test, ci/demo, ci/resnet, ci/package]
        include:
          - { runner: ubuntu-24.04, script: ci/lint }
          - { runner: ubuntu-24.04, script: ci/embedded }
          - { runner: ubuntu-24.04, script: ci/onnx }
          # Real Arm timings, and the armv7 selftest without QEMU. The runner is shared, so they vary.
          - { runner: ubuntu-24.04-arm, script: ci/board | tee "$GITHUB_STEP_SUMMARY" }
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: ci/rust-version
      - run: ${{ matrix.script }}
        # Naming the shell turns on pipefail.
        shell: bash
