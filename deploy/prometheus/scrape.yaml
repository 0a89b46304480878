# Merge this into prometheus.yml, with a target for each replica.
scrape_configs:
  - job_name: nodbot
    authorization:
      credentials_file: /etc/prometheus/nodbot-token # holds the value of NODBOT_METRICS_TOKEN
    static_configs:
      - targets: ["127.0.0.1:8080"]
    # In Kubernetes, in place of static_configs:
    # kubernetes_sd_configs:
    #   - {role: pod, selectors: [{role: pod, label: app.kubernetes.io/name=nodbot}]}
