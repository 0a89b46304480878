does: read
inert: true
flags: -p --pretty -s --since
examples:
  read: [uptime -p]
