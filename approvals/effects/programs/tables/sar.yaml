does: read
flags: -A -b -B -d -h -p -q -r -S -u -w -W -n= -P= -s= -e=
operands: text...
examples:
  read: [sar -n DEV 1 3]
  read unknown: [sar -o out 1]
