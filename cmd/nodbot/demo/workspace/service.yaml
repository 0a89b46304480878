service: checkout
replicas: 2
timeout: 30s
log_level: info
