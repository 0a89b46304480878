does: read
flags: "-1 -l -h -t"
operands: list text...
examples:
  read: ["zipinfo -1 app.zip"]
