does: read
flags: -m -u -v -n=
options:
  -k --kill: {instead: change}
operands: text...
examples:
  read: [fuser 80/tcp]
  change: [fuser -k 80/tcp]
