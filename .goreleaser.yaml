# Try it with: goreleaser release --snapshot --clean
version: 2
project_name: patchbay

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags:
      - -s -w -X patchbay/internal/cli.releaseVersion={{ .Version }}

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, LICENSE, docs/*]

changelog:
  disable: true # CHANGELOG.md serves instead
