does: read
inert: true
flags: -t -x -n -s= -c= -o=
operands: read...
examples:
  read: ["column -t -s, data.csv"]
