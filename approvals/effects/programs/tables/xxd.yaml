does: read
whole_flags: true
flags: -b -i -p -r -u -c= -g= -l= -s=
operands: read write
examples:
  read: ["xxd -l 64 data.bin"]
  read edit: ["xxd -r dump.hex data.bin"]
