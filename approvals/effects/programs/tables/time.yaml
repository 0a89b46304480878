does: read
shape: inner
flags: -p -v -l -f= --verbose --format=
options:
  -o= --output=: {value: write}
operands: command
examples:
  read: ["/usr/bin/time -v ls"]
  read change: ["/usr/bin/time -o /etc/x ls"]
