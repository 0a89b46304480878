commands:
  list: {does: read, flags: --short}
  run: {operands: command}
  install upgrade: {does: change unknown, action: install, operands: name...}
examples:
  read: [pipx list]
