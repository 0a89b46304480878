does: read
flags: -a -A -c -g -h -l -n -p -s -t -T -u
operands: text...
examples:
  read: [pstree -ap 1]
