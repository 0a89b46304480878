also: lsattr namei
does: read
flags: -a -d -l -R
operands: list...
examples:
  read: [namei -l /srv/app]
