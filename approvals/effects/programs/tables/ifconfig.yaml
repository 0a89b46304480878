does: read
flags: -a -s
operands: name
examples:
  read: [ifconfig, ifconfig eth0]
  read unknown: [ifconfig eth0 down]
