groups:
  - name: jobsd
    rules:
      - alert: JobsdStreamFailing
        expr: jobsd_stream_state{state="failing"} == 1
        labels: {severity: warning}
        annotations:
          summary: "The latest job of {{ $labels.stream }} did not succeed"

      - alert: JobsdStreamOverdue
        expr: jobsd_stream_state{state="overdue"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} has not succeeded within its expect_every"

      # A full max_jobs, max_bytes, max_streams or max_log_bytes is normal: the pruner makes room.
      # These are the cases in which something that you meant to keep, or to record, is at risk.
      - alert: JobsdCapNearlyFull
        expr: >
          jobsd_cap_exempt_ratio >= 0.8
          or jobsd_cap_used_ratio{cap=~"max_active|max_protected|max_input_bytes"} >= 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cap }} is {{ $value | humanizePercentage }} full of what pruning cannot free"

      - alert: JobsdStoreUnhealthy
        expr: jobsd_store_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "jobsd cannot write to its disk, and refuses reports"

      - alert: JobsdLogProblem
        expr: jobsd_warning{code="log_problem"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "jobsd cannot archive or delete logs: its retention page says why"

      - alert: JobsdDown
        expr: up{job="jobsd"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "jobsd does not answer, so no other alert of it can fire"
