also: hostnamectl localectl
does: read
flags: --no-pager
commands:
  status show timesync-status list-*: {does: read}
  set-*: {does: change, operands: name...}
examples:
  read: [timedatectl, hostnamectl status]
  change: [timedatectl set-timezone UTC]
  read unknown: [hostnamectl hostname web]
