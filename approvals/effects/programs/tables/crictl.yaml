commands:
  ps pods images stats logs version: {does: read, flags: -a -q --name= --tail=, operands: name}
  inspect inspectp: {does: secret, operands: name...}
examples:
  read: [crictl ps -a]
