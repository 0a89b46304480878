does: read
operands: host
examples:
  read: [whois example.com]
