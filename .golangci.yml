version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    depguard:
      # Imports point down this list only. Each layer's rule keeps it from all that lie below it.
      rules:
        01-demo:
          files: ["**/internal/daemon/**", "**/web/*.go", "**/internal/api/**", "**/internal/metrics/**", "**/internal/auth/**", "**/internal/runner/**", "**/internal/client/**", "**/internal/socket/**", "**/internal/observe/**", "**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/demo, desc: it is a higher layer}]
        02-daemon:
          files: ["**/web/*.go", "**/internal/api/**", "**/internal/metrics/**", "**/internal/auth/**", "**/internal/runner/**", "**/internal/client/**", "**/internal/socket/**", "**/internal/observe/**", "**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/daemon, desc: it is a higher layer}]
        03-web:
          files: ["**/internal/api/**", "**/internal/metrics/**", "**/internal/auth/**", "**/internal/runner/**", "**/internal/client/**", "**/internal/socket/**", "**/internal/observe/**", "**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/web, desc: it is a higher layer}]
        04-api:
          files: ["**/internal/metrics/**", "**/internal/auth/**", "**/internal/runner/**", "**/internal/client/**", "**/internal/socket/**", "**/internal/observe/**", "**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/api, desc: it is a higher layer}]
        05-metrics:
          files: ["**/internal/auth/**", "**/internal/runner/**", "**/internal/client/**", "**/internal/socket/**", "**/internal/observe/**", "**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/metrics, desc: it is a higher layer}]
        06-auth:
          files: ["**/internal/runner/**", "**/internal/client/**", "**/internal/socket/**", "**/internal/observe/**", "**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/auth, desc: it is a higher layer}]
        07-runner:
          files: ["**/internal/client/**", "**/internal/socket/**", "**/internal/observe/**", "**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/runner, desc: it is a higher layer}]
        08-client:
          files: ["**/internal/socket/**", "**/internal/observe/**", "**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/client, desc: it is a higher layer}]
        09-socket:
          files: ["**/internal/observe/**", "**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/socket, desc: it is a higher layer}]
        10-observe:
          files: ["**/internal/backup/**", "**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/observe, desc: it is a higher layer}]
        11-backup:
          files: ["**/internal/belongings/**", "**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/backup, desc: it is a higher layer}]
        12-belongings:
          files: ["**/internal/config/**", "**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/belongings, desc: it is a higher layer}]
        13-config:
          files: ["**/internal/jobstore/**", "**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/config, desc: it is a higher layer}]
        14-jobstore:
          files: ["**/internal/joblog/**", "**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/jobstore, desc: it is a higher layer}]
        15-joblog:
          files: ["**/internal/inputs/**", "**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/joblog, desc: it is a higher layer}]
        16-inputs:
          files: ["**/internal/prune/**", "**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/inputs, desc: it is a higher layer}]
        17-prune:
          files: ["**/internal/job/**", "**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/prune, desc: it is a higher layer}]
        18-job:
          files: ["**/internal/redact/**", "**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/job$, desc: it is a higher layer}]
        19-redact:
          files: ["**/internal/disk/**", "!$test"]
          deny: [{pkg: jobsd/internal/redact, desc: it is a higher layer}]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [jobsd]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
