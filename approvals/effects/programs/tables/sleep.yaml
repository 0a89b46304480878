does: read
inert: true
operands: text...
examples:
  read: ["sleep 2"]
