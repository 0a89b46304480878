commands:
  showconf genkey: {does: secret, operands: name}
examples:
  secret: [wg showconf wg0]
