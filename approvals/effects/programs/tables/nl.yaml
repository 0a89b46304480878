does: read
inert: true
flags: -b= -n= -s= -v= -w= -i=
operands: read...
examples:
  read: ["nl -ba main.go"]
