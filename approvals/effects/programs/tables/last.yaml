does: read
flags: -NUM -n= -a -F -i -w -x -s= --since= -t= --until=
operands: name...
examples:
  read: [last -n 5 reboot]
