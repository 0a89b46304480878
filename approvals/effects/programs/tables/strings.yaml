does: read
flags: -NUM -a -n= -t=
operands: data...
words:
  "*": {value: read}
examples:
  read: ["strings -n 8 app"]
  read secret: ["strings /proc/1/environ", "strings @.env"]
