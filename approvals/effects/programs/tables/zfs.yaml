also: zpool
commands:
  list status iostat: {does: read, flags: -H -v -o= -t=, operands: name...}
examples:
  read: [zpool status]
  destroy unknown: [zfs destroy tank/a]
