does: read
shape: inner
operands: command
options:
  -v -V: {operands: text...}
examples:
  read: ["command -v rm", "command ls"]
  read destroy: ["command rm x"]
