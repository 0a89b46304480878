does: read
inert: true
flags: -a -b -c -d -o -v -x -A= -j= -N= -t= -w=?
operands: read...
examples:
  read: ["od -An -c data.bin"]
