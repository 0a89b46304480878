help: false
does: unknown
options:
  --status-all: {instead: read, operands: ""}
operands: name text
words:
  status: {instead: read}
  start: {instead: change, does: change, action: start}
  stop: {instead: change, does: change, action: stop}
  reload: {instead: change, does: change}
  restart: {instead: change, does: change, action: restart}
  "*/*": {does: unknown} # a path to any script
examples:
  read: [service nginx status, service --status-all]
  change: [service nginx restart]
  unknown: [service nginx upgrade]
  read change unknown: [service nginx stop status]
  read unknown: [service ../../tmp/x status]
