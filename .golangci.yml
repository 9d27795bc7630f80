version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, gocyclo, lll, misspell, modernize, nilerr, revive, rowserrcheck, sqlclosecheck, unconvert, unparam, usetesting]
  settings:
    # Data flows one way. docs/architecture.md gives the reasons.
    depguard:
      rules:
        profile:
          files: ['${config-path}/profile/**', '!$test']
          deny:
            - pkg: commprof/probe
            - pkg: commprof/collector
            - pkg: commprof/analysis
            - pkg: commprof/store
            - pkg: commprof/report
            - pkg: commprof/server
            - pkg: commprof/xdmod
            - pkg: commprof/cmd
            - pkg: commprof/slurm
            - pkg: commprof/local
            - pkg: commprof/admin
        internal:
          files: ['${config-path}/internal/**', '!$test']
          deny:
            - pkg: commprof/probe
            - pkg: commprof/collector
            - pkg: commprof/analysis
            - pkg: commprof/store
            - pkg: commprof/report
            - pkg: commprof/server
            - pkg: commprof/xdmod
            - pkg: commprof/cmd
            - pkg: commprof/slurm
            - pkg: commprof/local
            - pkg: commprof/admin
        probe:
          files: ['${config-path}/probe/**', '!$test']
          deny:
            - pkg: commprof/collector
            - pkg: commprof/analysis
            - pkg: commprof/store
            - pkg: commprof/report
            - pkg: commprof/server
            - pkg: commprof/xdmod
            - pkg: commprof/cmd
            - pkg: commprof/local
            - pkg: commprof/admin
        analysis:
          files: ['${config-path}/analysis/**', '!$test']
          deny:
            - pkg: commprof/probe
            - pkg: commprof/collector
            - pkg: commprof/store
            - pkg: commprof/report
            - pkg: commprof/server
            - pkg: commprof/xdmod
            - pkg: commprof/cmd
            - pkg: commprof/slurm
            - pkg: commprof/local
            - pkg: commprof/admin
            - pkg: commprof/internal/words
              desc: analysis returns numbers, and report/view makes the sentences
        store:
          files: ['${config-path}/store/**', '!$test']
          deny:
            - pkg: commprof/probe
            - pkg: commprof/collector
            - pkg: commprof/report
            - pkg: commprof/server
            - pkg: commprof/xdmod
            - pkg: commprof/cmd
            - pkg: commprof/local
            - pkg: commprof/admin
        collector:
          files: ['${config-path}/collector/**', '${config-path}/spank/**', '!$test']
          deny:
            - pkg: commprof/report
            - pkg: commprof/server
            - pkg: commprof/xdmod
            - pkg: commprof/cmd
            - pkg: commprof/local
            - pkg: commprof/admin
        report:
          files: ['${config-path}/report/**', '!$test']
          deny:
            - pkg: commprof/probe
            - pkg: commprof/collector
            - pkg: commprof/store
            - pkg: commprof/server
            - pkg: commprof/xdmod
            - pkg: commprof/cmd
            - pkg: commprof/slurm
            - pkg: commprof/local
            - pkg: commprof/admin
        back ends:
          files:
            - '${config-path}/report/chart/**'
            - '${config-path}/report/document/**'
            - '${config-path}/report/html/**'
            - '${config-path}/report/pdf/**'
            - '${config-path}/report/text/**'
            - '!$test'
          deny:
            - pkg: commprof/analysis
            - pkg: commprof/profile
            - pkg: commprof/report/view
        server:
          files: ['${config-path}/server/**', '!$test']
          deny:
            - pkg: commprof/cmd
            - pkg: commprof/local
            - pkg: commprof/admin
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 140
      tab-width: 4
    misspell:
      ignore-rules: [colour]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
