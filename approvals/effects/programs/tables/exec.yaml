does: read
bare: unknown
shape: inner
operands: command
examples:
  read: ["exec ls"]
  unknown: ["exec 2>&1"]
