does: read
flags: -4 -6 -a -v -t= -W=
operands: host host
examples:
  read: [host -t mx example.com]
