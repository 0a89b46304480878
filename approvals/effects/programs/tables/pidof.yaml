does: read
flags: -s -x -q
operands: text...
examples:
  read: [pidof nginx]
