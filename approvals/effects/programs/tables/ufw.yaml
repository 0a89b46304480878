help: false
commands:
  status: {does: read, operands: text}
  allow deny reject limit enable disable reload: {does: change, operands: name...}
  delete reset: {does: destroy, operands: name...}
examples:
  read: [ufw status verbose]
  change: [ufw allow 22]
