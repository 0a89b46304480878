# Example rules for the job in scrape.yaml. docs/production.md lists the metrics.
groups:
  - name: nodbot
    rules:
      - alert: NodbotDown
        expr: absent(up{job="nodbot"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No nodbot answers, so no call runs; or Prometheus lacks its NODBOT_METRICS_TOKEN.
      - alert: NodbotStoreDown
        expr: nodbot_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its store and refuses every call. Its log says why."
      - alert: NodbotPlatformDown
        expr: max by (job, platform) (nodbot_platform_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica hears from {{ $labels.platform }}. The log says why."
      - alert: NodbotOutcomeUnknown
        # The second half sees a call that ended so between a restart and the first scrape.
        expr: >-
          increase(nodbot_calls_finished_total{result="unknown"}[15m]) > 0
          or nodbot_calls_finished_total{result="unknown"} > 0 and on (job, instance) time() - process_start_time_seconds < 900
        labels: {severity: warning}
        annotations:
          summary: A call may or may not have run. Find it with nodbot audit, and check its target by hand.
      - alert: NodbotServerDown
        # Each new attempt counts as up for a moment.
        expr: avg_over_time(nodbot_server_up[5m]) < 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The MCP server {{ $labels.server }} keeps failing. /mcp servers shows its last error."
      - alert: NodbotNobodyDecides
        expr: sum by (job) (increase(nodbot_calls_decided_total{result="timeout"}[1h])) >= 3
        labels: {severity: warning}
        annotations:
          summary: Three or more cards expired unanswered within an hour.
      - alert: NodbotCallsFail
        expr: >-
          sum by (job) (increase(nodbot_calls_finished_total{result="failed"}[15m])) > 5
          and sum by (job) (rate(nodbot_calls_finished_total{result="failed"}[15m]))
          / sum by (job) (rate(nodbot_calls_finished_total[15m])) > 0.5
        labels: {severity: warning}
        annotations:
          summary: More than half of the allowed calls fail.
      - alert: NodbotSlowCommits
        expr: histogram_quantile(0.99, rate(nodbot_store_commit_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One commit in a hundred takes over 250 ms on {{ $labels.instance }}. Check the store's disk."
