commands:
  list: {does: read, operands: name}
  getenv: {does: secret, operands: name}
examples:
  read: [launchctl list]
