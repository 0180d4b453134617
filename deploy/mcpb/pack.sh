#!/bin/sh
# pack.sh BINARY VERSION GOOS GOARCH: packs a binary as an MCP bundle in dist/. GoReleaser runs it after each build.
# A manifest cannot choose a binary by processor, so each target has a bundle of its own.
set -eu
binary=$1 version=$2 goos=$3 goarch=$4
bundle="$PWD/dist/duckfly-mcp_${version}_${goos}_${goarch}.mcpb"
platform=$goos
if [ "$goos" = windows ]; then
  platform=win32
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/server"
cp "$binary" "$stage/server/"
cp LICENSE NOTICES.txt "$stage/"
sed -e "s|\"0.0.0\"|\"$version\"|" \
  -e "s|\"darwin\", \"linux\", \"win32\"|\"$platform\"|" \
  -e "s|server/duckfly-mcp|server/$(basename "$binary")|" \
  deploy/mcpb/manifest.json >"$stage/manifest.json"
cd "$stage"
zip -q -X "$bundle" manifest.json LICENSE NOTICES.txt server/*
