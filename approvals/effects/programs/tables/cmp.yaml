does: read
inert: true
flags: -b -l -s -n= --silent --quiet
operands: read...
examples:
  read: ["cmp -s a b"]
