also: groups
does: read
inert: true
flags: -g -G -n -r -u
operands: text...
examples:
  read: ["id -un"]
