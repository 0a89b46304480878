whole_flags: true
does: read
bare: unknown # it would look up what it is piped
flags: -type= -query= -q= -timeout=
operands: host host
words:
  "-": {does: unknown}
examples:
  read: [nslookup -type=mx example.com]
  unknown: [nslookup]
