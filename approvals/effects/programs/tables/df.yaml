does: read
inert: true
flags: -a -h --human-readable -H -i --inodes -k -l -m -P -T --print-type -B= -t= --type= -x= --exclude-type= --total --output=?
operands: list...
examples:
  read: [df -hT /var]
