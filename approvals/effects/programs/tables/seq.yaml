does: read
inert: true
flags: -NUM -w -s= -f=
operands: text...
examples:
  read: ["seq 1 5"]
