flags: -q -p=
commands:
  status cluster_status list_queues list_exchanges list_bindings list_consumers list_vhosts: {does: read, operands: text...}
examples:
  read: [rabbitmqctl list_queues name messages]
  destroy unknown: [rabbitmqctl purge_queue jobs]
