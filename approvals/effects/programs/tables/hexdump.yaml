does: read
inert: true
flags: -b -c -C -d -v -x -n= -s= -e=
operands: read...
examples:
  read: ["hexdump -C -n 64 data.bin"]
