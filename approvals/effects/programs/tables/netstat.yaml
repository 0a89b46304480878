does: read
inert: true
flags: -a --all -n --numeric -t --tcp -u --udp -x -w -l --listening -p --programs -r --route -i -s --statistics -e -o -v -W -4 -6
operands: text...
examples:
  read: [netstat -tulpn, netstat -rn]
