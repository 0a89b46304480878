does: read
flags: -L -P
examples:
  read: ["pwd"]
