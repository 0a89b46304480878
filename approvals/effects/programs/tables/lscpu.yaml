also: lsmem lsmod lspci lsusb
does: read
flags: -a -e -J -k -n -t -v
examples:
  read: [lscpu, lspci -nnk, lsmod]
