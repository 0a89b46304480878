does: read
shape: inner
flags: -NUM -n= --adjustment=
operands: command
examples:
  read: ["nice -n 10 du -sh ."]
