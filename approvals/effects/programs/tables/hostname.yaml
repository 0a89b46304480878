does: read
flags: -f --fqdn -s --short -d -i -I -A
examples:
  read: [hostname -I]
  read unknown: [hostname web]
