name: jobsd
version: ${VERSION}
arch: ${ARCH}
section: admin
priority: optional
maintainer: The jobsd maintainers
description: |
  History of a machine's background jobs
  Cron entries, systemd timers and services report their runs to jobsd. It keeps
  failures long and routine successes briefly, and can always say why a job is
  still there or why it is gone.
depends: [passwd, procps]
contents:
  - {src: "dist/jobsd_${VERSION}_linux_${ARCH}/jobsd", dst: /usr/bin/jobsd, expand: true, file_info: {mode: 0755}}
  - {src: internal/packaging/config.yaml, dst: /etc/jobsd/config.yaml, type: config|noreplace, file_info: {mode: 0644}}
  - {src: internal/packaging/system/jobsd.service, dst: /usr/lib/systemd/system/jobsd.service, file_info: {mode: 0644}}
  - {src: internal/packaging/user/jobsd.service, dst: /usr/lib/systemd/user/jobsd.service, file_info: {mode: 0644}}
  - {src: README.md, dst: /usr/share/doc/jobsd/README.md, file_info: {mode: 0644}}
  - {src: CHANGELOG.md, dst: /usr/share/doc/jobsd/CHANGELOG.md, file_info: {mode: 0644}}
  - {src: docs/*, dst: /usr/share/doc/jobsd/docs/, file_info: {mode: 0644}}
scripts:
  postinstall: internal/packaging/system/postinst
  preremove: internal/packaging/system/prerm
  postremove: internal/packaging/system/postrm
