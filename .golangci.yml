version: "2"
run:
  build-tags: [interop]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [patchbay]
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
linters:
  default: standard
  enable: [depguard, errorlint, gochecknoglobals, gochecknoinits, lll, misspell, modernize, nolintlint, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: "mcp/|internal/gateway/", text: "SA1019", linters: [staticcheck]} # the older protocol revisions need mcp-go's deprecated calls
      - {path: internal/cli/build.go, linters: [gochecknoglobals]} # only the linker sets them
      - {source: '= sync\.OnceValue\(', linters: [gochecknoglobals]} # a constant that is built at its first use
      - {path: internal/sys/confine/launcher_linux.go, linters: [gochecknoinits]} # only init runs on one locked thread, before main
  settings:
    lll:
      line-length: 120
      tab-width: 4
    staticcheck:
      # ST1005: errors are sentences for people, with a next step.
      checks: [all, -ST1005, -ST1020, -ST1021, -ST1022, -QF1008]
      dot-import-whitelist: [patchbay/internal/test/kit]
    # These rules catch a direct import early. The tests in internal/test/layers also catch one through other packages.
    depguard:
      rules:
        no-terminal:
          files: ["**/mcp/**", "**/trust/**", "**/auth/**", "**/internal/agent/**", "!$test"]
          deny:
            - {pkg: charm.land, desc: the core has no terminal}
            - {pkg: github.com/charmbracelet, desc: the core has no terminal}
            - {pkg: patchbay/ui, desc: the core has no terminal}
            - {pkg: patchbay/model, desc: the core has no terminal}
        below-the-hub:
          files: ["**/trust/**", "**/auth/**", "!$test"]
          deny:
            - {pkg: patchbay/mcp$, desc: trust and auth never import the Hub}
            - {pkg: patchbay/internal/workspace, desc: trust and auth never import the Hub}
        no-agent:
          files: ["**/mcp/**", "!$test"]
          deny:
            - {pkg: patchbay/internal/agent, desc: nothing under mcp imports the agent}
        views:
          files: ["**/ui/**", "!$test"]
          deny:
            - {pkg: patchbay/model, desc: ui never imports model}
            - {pkg: os, desc: ui does no I/O}
            - {pkg: net, desc: ui does no I/O}
        screens:
          files: ["**/model/*/**", "!**/internal/**", "!$test"]
          list-mode: lax
          allow: [patchbay/model/keys, patchbay/model/screen, patchbay/model/widget]
          deny:
            - {pkg: patchbay/model, desc: screens import neither the root nor each other}
            - {pkg: os, desc: a screen asks the root or a narrow interface for what needs the system}
        product:
          files: ["!$test", "!**/internal/test/**"]
          deny:
            - {pkg: patchbay/internal/test, desc: test code is never linked into the binary}
