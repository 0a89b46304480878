does: read
flags: -c -l -f= -t=
operands: read...
examples:
  read: [iconv -f latin1 -t utf8 a.txt]
