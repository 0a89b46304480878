also: unexpand
does: read
inert: true
flags: -i -a -t=
operands: read...
examples:
  read: ["expand -t 4 main.c"]
