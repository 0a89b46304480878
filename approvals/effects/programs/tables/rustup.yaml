version: -V
commands:
  toolchain target component: {commands: {list: {does: read, flags: --installed}}}
  run: {operands: name command}
examples:
  read: [rustup toolchain list]
