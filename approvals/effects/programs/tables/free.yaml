does: read
inert: true
flags: -b -k -m -g -h --human --si --mega --giga -l -t --total -w --wide -s= -c=
examples:
  read: [free -h]
