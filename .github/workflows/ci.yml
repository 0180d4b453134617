name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the package tests clone the checkout
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          # go.mod names the oldest Go that works. This is its newest patch.
          go-version: "1.26"
          check-latest: true
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The tests of arm64 and of the image need user namespaces, which Ubuntu restricts.
      - run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      # This runner is not root, and lacks the published documents that some tests read.
      - run: .ci/run --allow-skips
