commands:
  hosts ahosts ahostsv4 ahostsv6: {does: read, operands: host...}
  passwd group services protocols networks: {does: read, operands: name...}
  shadow gshadow: {does: secret, action: reveal, operands: name...}
examples:
  read: [getent hosts db, getent passwd deploy]
  secret: [getent shadow]
