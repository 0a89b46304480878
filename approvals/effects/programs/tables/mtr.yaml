does: read
flags: -4 -6 -n -b -r --report -w --report-wide -z -T -c= --report-cycles= -P=
operands: host
examples:
  read: [mtr -rwc 10 example.com]
  read unknown: [mtr -F .env]
