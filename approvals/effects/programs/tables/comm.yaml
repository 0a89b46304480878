does: read
inert: true
flags: "-1 -2 -3 -i --nocheck-order"
operands: read...
examples:
  read: ["comm -12 <(sort a) <(sort b)"]
