also: type whereis
does: read
inert: true
flags: -a -s -t -p -P
operands: text...
examples:
  read: ["which -a python3 rm", "type ls"]
