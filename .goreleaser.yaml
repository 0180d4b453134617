version: 2
project_name: duckfly-mcp

before:
  hooks:
    - sh deploy/notices.sh NOTICES.txt

builds:
  - main: ./cmd/duckfly-mcp
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: sh deploy/mcpb/pack.sh "{{ .Path }}" {{ .Version }} {{ .Os }} {{ .Arch }}

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, NOTICES.txt, README.md, docs/*]

nfpms:
  - formats: [deb]
    description: Serves any HTTP API as MCP tools, and many MCP servers as one
    maintainer: The duckfly-mcp authors
    license: MIT
    section: net
    recommends: [ca-certificates]
    contents:
      - src: LICENSE
        dst: /usr/share/doc/duckfly-mcp/copyright
      - src: NOTICES.txt
        dst: /usr/share/doc/duckfly-mcp/NOTICES.txt
      - src: docs/*
        dst: /usr/share/doc/duckfly-mcp/

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/*.mcpb

release:
  prerelease: auto # A tag such as v1.2.3-rc.1 is one.
  extra_files:
    - glob: dist/*.mcpb

snapshot:
  # The "g" keeps a hash of digits that starts with 0 a valid version for npm.
  version_template: "{{ incpatch .Version }}-snapshot.g{{ .ShortCommit }}"
