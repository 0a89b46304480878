also: tracepath
does: read
flags: -4 -6 -n -I -T -m= -q= -w= -p=
operands: host
examples:
  read: [traceroute -n example.com]
