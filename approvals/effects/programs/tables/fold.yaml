also: fmt
does: read
inert: true
flags: -NUM -s -w= --width=
operands: read...
examples:
  read: ["fold -s -w 80 notes.txt"]
