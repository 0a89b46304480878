# For `promtool test rules`.
rule_files: [alerts.yaml]
tests:
  - name: one replica of two may lose a platform, but not both
    interval: 1m
    input_series:
      - {series: 'nodbot_platform_up{job="nodbot",instance="a",platform="slack"}', values: 0x30}
      - {series: 'nodbot_platform_up{job="nodbot",instance="b",platform="slack"}', values: 1x10 0x20}
    alert_rule_test:
      - {alertname: NodbotPlatformDown, eval_time: 10m}
      - alertname: NodbotPlatformDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: nodbot, platform: slack, severity: critical}
            exp_annotations: {summary: No replica hears from slack. The log says why.}
  - name: an unknown outcome from before the first scrape is seen, and then forgotten
    interval: 1m
    input_series:
      - {series: 'nodbot_calls_finished_total{job="nodbot",instance="a",result="unknown"}', values: 1x30}
      - {series: 'process_start_time_seconds{job="nodbot",instance="a"}', values: 0x30}
    alert_rule_test:
      - alertname: NodbotOutcomeUnknown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: nodbot, instance: a, result: unknown, severity: warning}
            exp_annotations: {summary: "A call may or may not have run. Find it with nodbot audit, and check its target by hand."}
      - {alertname: NodbotOutcomeUnknown, eval_time: 25m}
