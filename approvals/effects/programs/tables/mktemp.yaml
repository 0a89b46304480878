does: change
action: create
flags: -d -q -t -u --directory --suffix=
operands: name
examples:
  change: ["mktemp -d"]
