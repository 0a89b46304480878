does: read
inert: true
operands: text...
examples:
  read: ["expr 1 + 2"]
