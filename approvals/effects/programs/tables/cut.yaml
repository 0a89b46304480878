does: read
inert: true
flags: -b= -c= -d= -f= -s -z --bytes= --characters= --delimiter= --fields= --complement --only-delimited --output-delimiter=
operands: read...
examples:
  read: ["cut -d: -f1 /etc/passwd"]
  read secret: ["cut -d: -f2 /etc/shadow"]
