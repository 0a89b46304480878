also: cal getconf sw_vers lsb_release uuidgen vm_stat getenforce sestatus
does: read
flags: -a
operands: text...
examples:
  read: [lsb_release -a, getconf LONG_BIT]
