rule_files: [../../../docs/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'jobsd_stream_state{stream="a",state="failing"}', values: 1x10}
      - {series: 'jobsd_stream_state{stream="a",state="overdue"}', values: 0x10}
      - {series: 'jobsd_stream_state{stream="b",state="failing"}', values: 0x10}
      - {series: 'jobsd_stream_state{stream="b",state="overdue"}', values: 1x10}
      - {series: 'jobsd_cap_used_ratio{cap="max_bytes"}', values: 1x10}
      - {series: 'jobsd_cap_exempt_ratio{cap="max_bytes"}', values: 0.1x10}
      - {series: 'jobsd_cap_exempt_ratio{cap="max_jobs"}', values: 0.8x10}
      - {series: 'jobsd_cap_used_ratio{cap="max_active"}', values: 0.9x10}
      - {series: jobsd_store_healthy, values: 1 1 0 0 0 1}
    alert_rule_test:
      - eval_time: 1m
        alertname: JobsdStreamFailing
        exp_alerts:
          - exp_labels: {severity: warning, state: failing, stream: a}
            exp_annotations: {summary: The latest job of a did not succeed}
      - eval_time: 1m
        alertname: JobsdStreamOverdue
        exp_alerts:
          - exp_labels: {severity: warning, state: overdue, stream: b}
            exp_annotations: {summary: b has not succeeded within its expect_every}
      - eval_time: 6m
        alertname: JobsdCapNearlyFull
        exp_alerts:
          - exp_labels: {severity: warning, cap: max_jobs}
            exp_annotations: {summary: max_jobs is 80% full of what pruning cannot free}
          - exp_labels: {severity: warning, cap: max_active}
            exp_annotations: {summary: max_active is 90% full of what pruning cannot free}
      - eval_time: 4m
        alertname: JobsdStoreUnhealthy
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "jobsd cannot write to its disk, and refuses reports"}
      - {eval_time: 5m, alertname: JobsdStoreUnhealthy, exp_alerts: []}
