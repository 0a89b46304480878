does: read secret
operands: text...
examples:
  read secret: ["history 20"]
