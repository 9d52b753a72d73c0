retention:
  ttl: {failed: forever, succeeded: 24h}
  max_events: 2
streams:
  - match: "sync/*"
    ttl: {succeeded: 90d}
