also: ping6
does: read
flags: -4 -6 -n -q -D -c= -i= -w= -W= -t=
operands: host
examples:
  read: [ping -c 3 db]
  read unknown: [ping -f db]
