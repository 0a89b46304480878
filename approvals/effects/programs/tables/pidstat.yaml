does: read
flags: -d -h -l -r -t -u -w -p= -C=
operands: text...
examples:
  read: [pidstat -d 1 3]
  read unknown: [pidstat 1 -e reboot]
