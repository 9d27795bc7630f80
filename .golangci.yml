version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, gocyclo, misspell, modernize, nilerr, revive, rowserrcheck, sqlclosecheck, unconvert, unparam, usetesting]
  settings:
    gocyclo:
      min-complexity: 20
    misspell:
      ignore-rules: [colour]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
