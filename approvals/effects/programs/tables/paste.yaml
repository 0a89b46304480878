does: read
inert: true
flags: -s -d= --serial --delimiters=
operands: read...
examples:
  read: ["paste -sd, names.txt"]
