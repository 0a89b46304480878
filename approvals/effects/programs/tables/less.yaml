also: more
does: read
flags: -F -N -R -S -X
operands: read...
words:
  "+*": {does: unknown}
examples:
  read: ["less -N main.go"]
  read unknown: ["less '+!rm x' main.go"]
