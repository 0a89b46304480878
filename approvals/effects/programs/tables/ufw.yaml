help: false
commands:
  status: {does: read, operands: text}
  allow deny reject limit enable disable reload: {does: change, action: update, operands: name...}
  delete reset: {does: destroy, action: delete, operands: name...}
examples:
  read: [ufw status verbose]
  change: [ufw allow 22]
