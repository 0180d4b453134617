name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write # for npm's trusted publishing
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          # go.mod names the oldest Go that works. This is its newest patch.
          go-version: "1.26"
          check-latest: true
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - run: node npm/pack.mjs
      - run: gh release upload "$GITHUB_REF_NAME" dist/*.tgz
        env:
          GH_TOKEN: ${{ github.token }}
      - if: vars.PUBLISH_TO_NPM == 'true'
        run: npm publish ./dist/*.tgz --tag ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
