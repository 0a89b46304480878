also: w users
does: read
flags: -a -b -H -h -q -r -s -u
examples:
  read: [who -b, w]
