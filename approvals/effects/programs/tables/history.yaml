does: read secret
options:
  -c -d=: {instead: destroy}
operands: text...
examples:
  read secret: ["history 20"]
