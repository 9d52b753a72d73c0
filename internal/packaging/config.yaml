# jobsd's configuration. Everything is optional, and the commented values are the defaults.
# Try a change with `jobsd plan --config FILE`, then `systemctl reload jobsd`.
# docs/configuration.md has every key and its range.

#listen: 127.0.0.1:7420

#retention:
#  ttl:                      # 1m to 3650d, or forever
#    succeeded: 72h
#    superseded: 72h
#    skipped: 72h
#    failed: 14d
#    interrupted: 14d
#    cancelled: 7d
#  max_jobs: 10000           # finished jobs
#  max_bytes: 64MiB          # finished jobs in jobs.json
#  max_active: 1000
#  max_events: 256           # per job
#  max_protected: 1000       # latest failures that do not expire
#  max_tombstones: 10000
#  max_streams: 10000
#  max_log_bytes: 1GiB
#  max_job_log_bytes: 8MiB
#  max_input_bytes: 1GiB
#  abandon_after: 24h
#  worker_ttl: 7d
#  upload_ttl: 24h
#  interval: 1m

#redact:
#  paths: true

# Examples, which are off by default:
#
# public_url: https://ops.example.org/jobs
# streams:
#   - match: "backup/*"
#     ttl: {succeeded: 90d, failed: forever}
#     expect_every: 25h
# archive:
#   s3: {bucket: job-logs, prefix: host1/, region: eu-west-1}

# Where root and the members of the group jobsd report. Only the system's daemon has these.
shared:
  socket: /run/jobsd/report.sock
  spool: /var/spool/jobsd/drop
