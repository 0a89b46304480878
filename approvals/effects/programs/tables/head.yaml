does: read
inert: true
flags: -NUM -n= -c= -q -v -z --lines= --bytes= --quiet --verbose
operands: read...
examples:
  read: ["head -20 README.md", "head -n5 *.csv"]
  read secret: ["head -1 server.key"]
