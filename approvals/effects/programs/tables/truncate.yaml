does: destroy
action: discard
flags: -c -s= --size=
operands: name...
examples:
  destroy: ["truncate -s 0 app.log"]
