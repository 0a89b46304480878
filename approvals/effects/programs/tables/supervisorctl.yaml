commands:
  status pid version: {does: read, operands: name..., words: {"*;*": {does: unknown}}}
  restart: {does: change, action: restart, operands: name...}
examples:
  read: [supervisorctl status]
