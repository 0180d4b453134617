#!/bin/sh
# notices.sh FILE: writes the licences of Go and of every module in the binary, which must travel with it.
set -eu
modules=$(
  for system in linux darwin windows; do
    GOOS=$system go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/duckfly-mcp || exit
  done
)
{
  echo "Go $(go env GOROOT)"
  echo "$modules" | sort -u
} | while read -r name folder; do
  printf '\n==== %s ====\n\n' "$name"
  find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
done >"$1"
