options:
  -t -v -V: {instead: read}
  -s=: {instead: change, does: change, action: restart}
examples:
  read: [nginx -t]
  change: [nginx -s reload]
  unknown: [nginx]
  read unknown: [nginx -t -c other.conf]
