also: readlink
does: read
inert: true
flags: -e -f -m -n -q -s --relative-to= --canonicalize
operands: list...
examples:
  read: ["readlink -f bin/app"]
