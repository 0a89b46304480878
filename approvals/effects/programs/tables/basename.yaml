also: dirname
does: read
inert: true
flags: -a -s= -z
operands: text...
examples:
  read: ["basename \"$file\" .go"]
